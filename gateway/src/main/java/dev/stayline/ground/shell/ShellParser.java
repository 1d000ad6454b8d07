package dev.stayline.ground.shell;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.treesitter.TSNode;
import org.treesitter.TSParser;
import org.treesitter.TSTree;
import org.treesitter.TreeSitterBash;

/** Splits a command line into its commands, with tree-sitter's grammar of bash. Thread-safe. */
public final class ShellParser {
  private static final Logger LOG = System.getLogger(ShellParser.class.getName());
  private static final String LIBRARY_FOLDER = "tree-sitter-lib";

  /**
   * Nothing with an expansion or an input could be split safely, so the native parser is spared it.
   */
  private static final Pattern WORTH_PARSING =
      Pattern.compile("[[^$`\\\\<\\p{Cntrl}][\\n\\t]]{1,4000}");

  private static final Set<String> JOINS =
      Set.of("program", "list", "pipeline", "redirected_statement");
  private static final Set<String> OPERATORS = Set.of("&&", "||", ";", "|");
  private static final Pattern HARMLESS_REDIRECT = Pattern.compile("[12]?>&[12]|[12]?> ?/dev/null");

  private static @Nullable TSParser parser;
  private static boolean unavailable;

  private ShellParser() {}

  /** Names a private folder for the parser's native library, which is unpacked at first use. */
  public static void unpackInto(Path folder) {
    System.setProperty(LIBRARY_FOLDER, folder.toString());
  }

  /**
   * Returns the commands of a line that only joins them with {@code && || ; |} or line ends, and
   * redirects nothing but to another stream or to /dev/null. For any other line it returns none.
   */
  public static synchronized List<String> commandsIn(String line) {
    if (unavailable || !WORTH_PARSING.matcher(line).matches()) {
      return List.of();
    }
    try {
      if (parser == null) {
        parser = new TSParser();
        parser.setLanguage(new TreeSitterBash());
      }
    } catch (LinkageError | RuntimeException e) {
      unavailable = true;
      LOG.log(
          Level.WARNING,
          "The shell parser does not load here, so a person is asked about every compound command: {0}",
          e);
      return List.of();
    }
    // One byte for each character, so that the tree's offsets are the line's.
    StringBuilder ascii = new StringBuilder();
    line.chars().forEach(c -> ascii.append(c < 128 ? (char) c : 'x'));
    TSTree tree = parser.parseString(null, ascii.toString());
    List<String> commands = new ArrayList<>();
    StringBuilder rest = new StringBuilder(line);
    try {
      boolean whole =
          !tree.getRootNode().hasError() && collect(tree.getRootNode(), line, commands, rest);
      return whole && rest.toString().matches("[ \\t\\n]*") ? commands : List.of();
    } finally {
      Reference.reachabilityFence(tree); // Its nodes point into memory that goes with it.
    }
  }

  /** Blanks out of {@code rest} all that it has understood. */
  private static boolean collect(
      TSNode node, String line, List<String> commands, StringBuilder rest) {
    String type = node.getType();
    if (JOINS.contains(type)) {
      return IntStream.range(0, node.getChildCount())
          .allMatch(i -> collect(node.getChild(i), line, commands, rest));
    }
    String text = line.substring(node.getStartByte(), node.getEndByte());
    rest.replace(node.getStartByte(), node.getEndByte(), " ".repeat(text.length()));
    if (type.equals("command")) {
      return commands.add(text);
    }
    return OPERATORS.contains(type)
        || (type.equals("file_redirect") && HARMLESS_REDIRECT.matcher(text).matches());
  }
}
