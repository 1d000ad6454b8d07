/** The commands on agents, their providers and their rules. */
@NullMarked
package dev.stayline.cli.agents;

import org.jspecify.annotations.NullMarked;
