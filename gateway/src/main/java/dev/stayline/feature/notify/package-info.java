/** Web Push and webhooks, for when a session needs somebody and nobody is there. */
@NullMarked
package dev.stayline.feature.notify;

import org.jspecify.annotations.NullMarked;
