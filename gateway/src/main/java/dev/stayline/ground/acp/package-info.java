/** The Agent Client Protocol toward agents: its v1 and v2 dialects behind one model. */
@NullMarked
package dev.stayline.ground.acp;

import org.jspecify.annotations.NullMarked;
