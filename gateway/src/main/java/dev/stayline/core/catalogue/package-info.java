/** Every operation with its handler, and the one check of access. */
@NullMarked
package dev.stayline.core.catalogue;

import org.jspecify.annotations.NullMarked;
