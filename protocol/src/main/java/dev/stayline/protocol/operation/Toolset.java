package dev.stayline.protocol.operation;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** The groups of tools that a user turns on. An operation joins one with a {@link ToolOffer}. */
public enum Toolset {
  CORE,
  WORKSPACE,
  /** Settings belong here too, because a mode can turn approvals off. */
  APPROVALS,
  /** Carried out by the {@code stayline} command, and not by a gateway. */
  DEV;

  /** Reads names, each of which may be several with commas between. None means {@code core}. */
  public static Set<Toolset> named(List<String> names) {
    Set<Toolset> chosen = EnumSet.noneOf(Toolset.class);
    names.stream()
        .flatMap(Pattern.compile(",")::splitAsStream)
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .forEach(name ->
            chosen.add(
                Arrays.stream(values())
                    .filter(known -> known.toString().equalsIgnoreCase(name))
                    .findFirst()
                    .orElseThrow(() ->
                        ErrorCode.INVALID_PARAMS.because(
                            "There is no toolset '%s'. The toolsets are: %s",
                            Excerpt.of(name, 64),
                            Arrays.stream(values())
                                .map(Toolset::toString)
                                .collect(joining(", "))))));
    return chosen.isEmpty() ? EnumSet.of(CORE) : chosen;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
