/** What the agents have used and cost. */
@NullMarked
package dev.stayline.feature.usage;

import org.jspecify.annotations.NullMarked;
