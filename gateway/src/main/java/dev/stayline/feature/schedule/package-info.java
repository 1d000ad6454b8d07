/** Work that starts by itself at set times. */
@NullMarked
package dev.stayline.feature.schedule;

import org.jspecify.annotations.NullMarked;
