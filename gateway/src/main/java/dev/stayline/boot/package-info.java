/** The home, and the list of features that a gateway installs. */
@NullMarked
package dev.stayline.boot;

import org.jspecify.annotations.NullMarked;
