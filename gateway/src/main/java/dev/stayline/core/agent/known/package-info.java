/** What is particular to each agent that Stayline knows, in one file for each. */
@NullMarked
package dev.stayline.core.agent.known;

import org.jspecify.annotations.NullMarked;
