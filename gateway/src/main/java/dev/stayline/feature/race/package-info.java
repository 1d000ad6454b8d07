/** One prompt to several agents, of whose work one is merged. */
@NullMarked
package dev.stayline.feature.race;

import org.jspecify.annotations.NullMarked;
