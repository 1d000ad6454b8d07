package dev.stayline.feature.workspace;

import dev.stayline.boot.Rig;
import java.nio.file.Files;
import java.nio.file.Path;

/** A user's repository, in which tasks are started in worktrees. */
record Project(Rig rig, Path folder) {
  static Project of(Rig rig, String script) throws Exception {
    Project project = new Project(rig, Files.createDirectories(rig.folder.resolve("my shop")));
    project.sh("repo; " + script);
    return project;
  }

  String sh(String script) throws Exception {
    return Rig.sh(folder, script).strip();
  }

  /** Single quotes in the other parameters stand for double ones. */
  Rig.Talk start(String id, String more) {
    Rig.Talk unborn = new Rig.Talk(rig, id, null);
    unborn.call(
        "session.create",
        "'agent':'v1','worktree':true,'cwd':'%s'%s"
            .formatted(folder, more.isEmpty() ? "" : "," + more));
    return rig.follow(id);
  }

  /** Starts a task whose branch has one commit, of what a script does. */
  Rig.Talk task(String id, String script) throws Exception {
    Rig.Talk talk = start(id, "'title':'%s'".formatted(id));
    Rig.sh(talk.cwd(), script + "; save " + id);
    return talk;
  }

  String branches() throws Exception {
    return sh("git branch --format='%(refname:short)' | xargs");
  }
}
