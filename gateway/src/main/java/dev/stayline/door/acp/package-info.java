/** The gateway as an ACP v1 agent, for editors. */
@NullMarked
package dev.stayline.door.acp;

import org.jspecify.annotations.NullMarked;
