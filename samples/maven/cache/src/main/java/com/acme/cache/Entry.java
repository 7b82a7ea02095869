package com.acme.cache;

import com.acme.core.Node;

/** Its superclass is in another module. */
public class Entry extends Node {
    Object value;
}
