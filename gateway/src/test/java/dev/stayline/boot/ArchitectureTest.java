package dev.stayline.boot;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.File;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  /** From the top down. */
  private static final List<String> FLOORS = List.of("boot", "door", "feature", "core", "ground");

  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.stayline");

  @Test
  void everythingIsOnAFloor() {
    assertThat(new File("src/main/java/dev/stayline").list())
        .containsExactlyInAnyOrderElementsOf(FLOORS);
  }

  @Test
  void dependenciesPointDownOnly() {
    for (int floor = 1; floor < FLOORS.size(); floor++) {
      noClasses()
          .that()
          .resideInAPackage(packagesOf(FLOORS.get(floor)))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(
              FLOORS.subList(0, floor).stream()
                  .map(ArchitectureTest::packagesOf)
                  .toArray(String[]::new))
          .check(CODE);
    }
  }

  @Test
  void noFeatureNeedsAnother() {
    slices().matching("dev.stayline.feature.(*)..").should().notDependOnEachOther().check(CODE);
  }

  @Test
  void noFoldersNeedEachOther() {
    slices().matching("dev.stayline.(*)..").should().beFreeOfCycles().check(CODE);
    for (String parent : List.of("core", "core.session", "ground", "ground.git", "room")) {
      slices().matching("dev.stayline." + parent + ".(*)..").should().beFreeOfCycles().check(CODE);
    }
  }

  @Test
  void doorsReachSessionsAndTheStoreOnlyThroughOperations() {
    noClasses()
        .that()
        .resideInAPackage(packagesOf("door"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packagesOf("core.session"), packagesOf("ground.store"))
        .check(CODE);
  }

  @Test
  void onlySessionsTouchWhatASessionRemembers() {
    noClasses()
        .that()
        .resideOutsideOfPackage(packagesOf("core.session"))
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            ".*\\.session\\.state\\.(SessionCheckpoint|Ledger|AgentProcess|OpenTurn).*")
        .check(CODE);
  }

  @Test
  void sqlAndNettyStayAtTheEdges() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.stayline.ground.store.*..")
        .and()
        .haveNameNotMatching("dev.stayline.feature.*(Table|Index)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.sql..", "org.sqlite..", "org.postgresql..")
        .check(CODE);
    noClasses()
        .that()
        .resideOutsideOfPackages(packagesOf("door"), "dev.stayline.*.transport..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.netty..")
        .check(CODE);
  }

  private static String packagesOf(String folder) {
    return "dev.stayline." + folder + "..";
  }
}
