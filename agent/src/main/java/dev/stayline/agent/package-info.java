/**
 * The built-in agents. Each is an ordinary ACP subprocess, which the gateway treats like any other.
 */
@NullMarked
package dev.stayline.agent;

import org.jspecify.annotations.NullMarked;
