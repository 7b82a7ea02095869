package com.acme.core;

public class Node {
    protected Node next;
}
