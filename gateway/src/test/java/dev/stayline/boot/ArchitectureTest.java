package dev.stayline.boot;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.stayline");

  @Test
  void dependenciesPointDownOnly() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("assembly")
        .definedBy("dev.stayline.gateway..")
        .layer("doors")
        .definedBy("dev.stayline.door..")
        .layer("operations")
        .definedBy("dev.stayline.operation..")
        .layer("domain")
        .definedBy(
            "dev.stayline.session..",
            "dev.stayline.feed..",
            "dev.stayline.access..",
            "dev.stayline.roster..",
            "dev.stayline.notify..",
            "dev.stayline.workspace..",
            "dev.stayline.transfer..",
            "dev.stayline.search..",
            "dev.stayline.digest..",
            "dev.stayline.provider..",
            "dev.stayline.bridge..",
            "dev.stayline.voice..",
            "dev.stayline.policy..",
            "dev.stayline.proof..",
            "dev.stayline.binding..",
            "dev.stayline.cluster..",
            "dev.stayline.channel..",
            "dev.stayline.module..")
        .layer("ground")
        .definedBy(
            "dev.stayline.acp..",
            "dev.stayline.capacity..",
            "dev.stayline.process..",
            "dev.stayline.store..",
            "dev.stayline.disk..",
            "dev.stayline.git..",
            "dev.stayline.config..")
        .whereLayer("assembly")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("doors")
        .mayOnlyBeAccessedByLayers("assembly")
        .whereLayer("operations")
        .mayOnlyBeAccessedByLayers("assembly", "doors")
        .whereLayer("ground")
        .mayNotAccessAnyLayer()
        .check(CODE);
    slices().matching("dev.stayline.(*)..").should().beFreeOfCycles().check(CODE);
    slices().matching("dev.stayline.room.(*)..").should().beFreeOfCycles().check(CODE);
  }

  @Test
  void doorsReachSessionsAndTheStoreOnlyThroughOperations() {
    noClasses()
        .that()
        .resideInAPackage("dev.stayline.door..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.stayline.session..", "dev.stayline.store..")
        .check(CODE);
  }

  @Test
  void sqlAndNettyStayAtTheEdges() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "dev.stayline.store.sql..",
            "dev.stayline.store.sqlite..",
            "dev.stayline.store.postgres..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.sql..", "org.sqlite..", "org.postgresql..")
        .check(CODE);
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.stayline.door..", "dev.stayline.room.transport..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.netty..")
        .check(CODE);
  }
}
