/** Runnable examples of the client library. */
@NullMarked
package dev.stayline.example;

import org.jspecify.annotations.NullMarked;
