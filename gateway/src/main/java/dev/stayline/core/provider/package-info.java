/** The providers of models with their keys, and the profiles that join them to agents. */
@NullMarked
package dev.stayline.core.provider;

import org.jspecify.annotations.NullMarked;
