package dev.stayline.core.provider;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Map;

/** Text that only the hosts of one store can read. A stored format. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class SharedSecret {
  /** By each reader's public key. */
  final Map<String, Sealing.Copy> copies;

  @JsonCreator
  SharedSecret(@JsonProperty("copies") Map<String, Sealing.Copy> copies) {
    this.copies = copies;
  }
}
