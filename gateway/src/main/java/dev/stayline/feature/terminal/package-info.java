/** The operations on terminals. */
@NullMarked
package dev.stayline.feature.terminal;

import org.jspecify.annotations.NullMarked;
