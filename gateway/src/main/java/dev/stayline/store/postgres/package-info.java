/** The store that several hosts share. */
@NullMarked
package dev.stayline.store.postgres;

import org.jspecify.annotations.NullMarked;
