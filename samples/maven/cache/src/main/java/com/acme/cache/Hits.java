package com.acme.cache;

import org.apache.commons.lang3.mutable.MutableLong;

/** Its superclass is in a library. */
public class Hits extends MutableLong {
    long since;
}
