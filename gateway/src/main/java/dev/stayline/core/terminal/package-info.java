/**
 * The terminals of sessions and logins: whose they are, what confines them, and who is shown what.
 */
@NullMarked
package dev.stayline.core.terminal;

import org.jspecify.annotations.NullMarked;
