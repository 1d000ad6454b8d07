package dev.stayline.feature.preview;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Section;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [previews]} table.
 *
 * @param url where a proxy offers a preview's port, which {@code {port}} stands for
 */
public record PreviewSettings(int firstPort, int lastPort, @Nullable String url) {
  static final String PORT = "{port}";

  static PreviewSettings read(Section table) throws ConfigException {
    table.withOnly("ports", "url");
    PreviewSettings range =
        requireNonNullElse(
            table.parsed(
                "ports", PreviewSettings::rangeOf, "a range of ports, such as \"10000-10099\""),
            new PreviewSettings(10_000, 19_999, null));
    return new PreviewSettings(
        range.firstPort,
        range.lastPort,
        table.parsed(
            "url",
            text ->
                Optional.of(text.replaceFirst("/$", ""))
                    .filter(url ->
                        url.contains(PORT)
                            && url.replace(PORT, "1").matches("https?://[\\w.-]+(:\\d+)?")),
            "an address with {port} and no path, such as \"https://p{port}.example.org\""));
  }

  private static Optional<PreviewSettings> rangeOf(String text) {
    return Pattern.compile("^\\s*(\\d{1,5})\\s*[-–]\\s*(\\d{1,5})\\s*$")
        .matcher(text)
        .results()
        .findFirst()
        .map(range ->
            new PreviewSettings(
                Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)), null))
        .filter(range ->
            0 < range.firstPort && range.firstPort <= range.lastPort && range.lastPort < 65_536);
  }
}
