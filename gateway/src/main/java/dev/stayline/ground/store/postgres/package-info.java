/** The store that several hosts share. */
@NullMarked
package dev.stayline.ground.store.postgres;

import org.jspecify.annotations.NullMarked;
