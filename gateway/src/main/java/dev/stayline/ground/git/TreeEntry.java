package dev.stayline.ground.git;

/** What a git tree has at a path: git's mode, and an object's id. */
public record TreeEntry(String mode, String id) {
  public static final String FILE = "100644";
  public static final String EXECUTABLE = "100755";

  /** Git's mode for a submodule. Its id is of that repository's commit. */
  public static final String REPOSITORY = "160000";

  private static final String ABSENT = "000000";

  /** Returns the entry that stands for none, with an id as long as this one's. */
  public TreeEntry absent() {
    return new TreeEntry(ABSENT, "0".repeat(id.length()));
  }

  public boolean isAbsent() {
    return mode.equals(ABSENT);
  }

  public boolean isFile() {
    return mode.equals(FILE) || mode.equals(EXECUTABLE);
  }

  public boolean isRepository() {
    return mode.equals(REPOSITORY);
  }
}
