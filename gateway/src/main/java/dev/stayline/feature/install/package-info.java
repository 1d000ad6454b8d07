/** Installs well-known agents into the home. */
@NullMarked
package dev.stayline.feature.install;

import org.jspecify.annotations.NullMarked;
