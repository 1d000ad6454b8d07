/** The configuration file, and the limits with their defaults. */
@NullMarked
package dev.stayline.ground.config;

import org.jspecify.annotations.NullMarked;
