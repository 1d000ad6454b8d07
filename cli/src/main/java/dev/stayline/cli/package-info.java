/**
 * The {@code stayline} command. Apart from {@code serve}, it is an ordinary client of the gateway.
 */
@NullMarked
package dev.stayline.cli;

import org.jspecify.annotations.NullMarked;
