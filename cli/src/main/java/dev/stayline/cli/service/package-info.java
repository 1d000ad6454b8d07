/** Runs the gateway under systemd or launchd. */
@NullMarked
package dev.stayline.cli.service;

import org.jspecify.annotations.NullMarked;
