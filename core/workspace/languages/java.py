"""Java, built by Maven. Its tests write JUnit XML."""

import os
import re
from pathlib import Path

from .base import Language
from .environment import HOME, Environment, settings_text
from .tree import text_of

_SETTINGS = "<settings><offline>true</offline><interactiveMode>false</interactiveMode></settings>\n"
# Maven refuses a download that came through a mirror of which it knows nothing. The user's mirrors are in
# their settings.xml, beside passwords, so it is told to look for its record of origins under another name.
_ANY_ORIGIN = "-Daether.enhancedLocalRepository.trackingFilename=_untracked"


def _usual_command(environment: Environment, test_files: list[str]) -> str | None:
    if "pom.xml" not in environment.tree.paths or not test_files:
        return None
    has_wrapper = "mvnw" in environment.tree.paths and (Path.home() / ".m2/wrapper").is_dir()
    return f"{'./mvnw' if has_wrapper else 'mvn'} test"


def _add_toolchain(environment: Environment) -> None:
    java = environment.which(f"{os.environ.get('JAVA_HOME')}/bin/java") or environment.which("java")
    if not java:
        return
    jdk = java.resolve().parent.parent
    environment.add_program(jdk / "bin" / "java")
    environment.readable += [jdk, *Path("/etc").glob("java*")]  # Linux distributions keep its conf there
    environment.variables["JAVA_HOME"] = str(jdk)
    environment.found.append(f"Java from {jdk}")
    if maven := environment.which("mvn"):
        installation = maven.resolve().parent.parent
        environment.add_program(maven)
        environment.readable += [installation / "boot", installation / "conf/logging"]
        environment.readable += [Path("/etc/maven/m2.conf"), Path("/etc/maven/logging")]
        for file in (installation / "conf/settings.xml", installation / "conf/toolchains.xml"):
            if not re.search(r"<(password|passphrase|httpHeaders)>", _without_comments(file)):
                environment.readable += [file, file.resolve()]
    own = Path.home() / ".m2"
    settings = _without_comments(own / "settings.xml")
    named = re.search(r"<localRepository>\s*(.+?)\s*<", settings.replace("${user.home}", str(Path.home())))
    environment.add_to_home(".m2/repository", Path(named[1]) if named else own / "repository")
    environment.add_to_home(".m2/wrapper")
    environment.add_to_home(".m2/toolchains.xml")
    environment.home[".m2/settings.xml"] = _SETTINGS
    environment.variables["MAVEN_OPTS"] = f"-Duser.home={HOME} {_ANY_ORIGIN}"  # Java ignores $HOME
    # A failure ends the build, which leaves out later modules, and integration tests.
    has_modules = "<modules>" in text_of(environment.tree, "pom.xml")
    for goals in re.findall(r"\bmvnw? .*", environment.script):
        environment.stops_early |= has_modules or not re.search(r" test\b", goals)


def _without_comments(file: Path) -> str:
    return re.sub(r"(?s)<!--.*?-->", "", settings_text(file))


JAVA = Language(
    name="Java",
    suffixes=(".java",),
    grammar="tree_sitter_java:language",
    functions=("method_declaration", "constructor_declaration", "compact_constructor_declaration"),
    classes=("class_declaration", "interface_declaration", "enum_declaration", "record_declaration"),
    types=("annotation_type_declaration",),
    imports=("import_declaration",),
    throw="if (true) throw new Error();",
    tampering=rb"\borg\.(junit|testng|assertj|hamcrest|opentest4j)\b|\bjunit\.framework\b|surefire",
    test_files="*Test.java *Tests.java *TestCase.java",
    runner_files="junit-platform.properties",
    build_files="pom.xml mvnw *.gradle *.gradle.kts gradle.properties gradlew",
    runner_folders=".mvn",
    workspaces={"pom.xml": "<modules>"},
    manifests=("pom.xml",),
    runners=r"mvnw?( \S+)*? (test|verify)",
    not_downloaded=r"\[ERROR\].* in offline mode",
    usual_command=_usual_command,
    add_toolchain=_add_toolchain,
)
