/** Providers and profiles, and the bridge through which an agent calls its provider. */
@NullMarked
package dev.stayline.feature.model;

import org.jspecify.annotations.NullMarked;
