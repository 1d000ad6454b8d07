/** The ports on which sessions listen, and the previews and tunnels that lead to them. */
@NullMarked
package dev.stayline.feature.preview;

import org.jspecify.annotations.NullMarked;
