package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.Release;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The launcher in a copy of its checkout, with a stand-in for Maven that counts its builds. */
class LauncherIT {
  @RegisterExtension final Installation stayline = new Installation();
  private Path checkout;
  private Path tools;

  @BeforeEach
  void copyCheckout() throws Exception {
    checkout = stayline.folder.resolve("a checkout");
    Files.createDirectories(checkout.resolve("cli/src/main"));
    Files.createFile(checkout.resolve("pom.xml"));
    Files.createFile(checkout.resolve("cli/pom.xml"));
    Files.createFile(Files.createDirectory(checkout.resolve("web")).resolve("package-lock.json"));
    Path script = Files.createDirectory(checkout.resolve("bin")).resolve("stayline");
    Files.copy(
        Installation.CHECKOUT.resolve("bin/stayline"), script, StandardCopyOption.COPY_ATTRIBUTES);
    tools = Files.createDirectory(stayline.folder.resolve("tools"));
    Files.createSymbolicLink(tools.resolve("stayline"), script);
    for (String tool : List.of("dirname", "readlink", "find", "head", "mkdir", "cp", "mv")) {
      Files.createSymbolicLink(
          tools.resolve(tool), Executables.find(tool, System.getenv("PATH"), tools).orElseThrow());
    }
  }

  private Installation.Outcome launch(String jdk) throws Exception {
    return stayline
        .start(
            List.of(
                "env",
                "PATH=" + tools,
                "STAYLINE_JAVA_HOME=" + jdk,
                tools.resolve("stayline").toString(),
                "--version"))
        .finish();
  }

  @Test
  void aMissingPrerequisiteIsNamedWithHowToGetIt() throws Exception {
    assertThat(launch(tools.toString()).err()).contains("no JDK 25", "Install one");
    assertThat(launch(System.getProperty("java.home")).err())
        .contains("needs Maven", "apt install maven");
  }

  @Test
  void itBuildsOnlyWhenTheSourcesHaveChangedAndKeepsStandardOutputClean() throws Exception {
    Path maven =
        Files.writeString(
            tools.resolve("mvn"),
            "#!/bin/sh\necho built; mkdir -p cli/target; cp '%s' cli/target\n"
                .formatted(Installation.CHECKOUT.resolve("cli/target/stayline.jar")));
    assertThat(maven.toFile().setExecutable(true)).isTrue();
    String jdk = System.getProperty("java.home");

    var first = launch(jdk);
    assertThat(first.out()).isEqualTo(Release.VERSION + "\n");
    assertThat(first.err()).contains("built");
    assertThat(launch(jdk).err()).isEmpty();
    Files.createFile(checkout.resolve("cli/src/main/New.java"));
    assertThat(launch(jdk).err()).contains("built");
  }
}
