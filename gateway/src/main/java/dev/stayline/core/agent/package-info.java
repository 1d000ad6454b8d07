/** The kinds of agent: those configured, those found on the search path, and those built in. */
@NullMarked
package dev.stayline.core.agent;

import org.jspecify.annotations.NullMarked;
