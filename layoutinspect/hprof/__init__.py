"""Reading `.hprof` files. All but `census` and `signature` needs the extra `[heapdump]`."""
