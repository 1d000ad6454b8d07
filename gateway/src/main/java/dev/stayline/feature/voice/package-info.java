/**
 * Voice calls. Audio flows between a browser and a provider; the gateway holds the key, and hands
 * work to the agent over a sideband.
 */
@NullMarked
package dev.stayline.feature.voice;

import org.jspecify.annotations.NullMarked;
