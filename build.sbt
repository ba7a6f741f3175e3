import scala.sys.process.Process

// Each Scala version is compiled against the oldest Spark that it serves.
val scala212 = "2.12.18"
val scala213 = "2.13.16"
val is212 = Def.setting(scalaBinaryVersion.value == "2.12")
val sparkVersion = Def.setting(if (is212.value) "3.5.0" else "4.0.1")
val checkout = Def.setting((ThisBuild / baseDirectory).value)

ThisBuild / organization := "lightgbm-spark"
ThisBuild / version := IO.read(checkout.value / "VERSION").trim
ThisBuild / licenses := Seq(License.MIT)
ThisBuild / scalaVersion := scala213
ThisBuild / crossScalaVersions := Seq(scala212, scala213)

Global / concurrentRestrictions += Tags.limit(Tags.ForkedTestGroup, 1)

val common = Seq(
  scalacOptions ++= Seq("-deprecation", "-feature", "-unchecked", "-Xlint", "-Xfatal-warnings"),
  scalacOptions ++= Seq("-release", if (is212.value) "8" else "17"),
  libraryDependencies += "org.scalatest" %% "scalatest-funsuite" % "3.2.19" % Test,
  Test / fork := true,
  Test / envVars += "POCL_DEVICES" -> "basic", // tests/conftest.py says why.
  Compile / packageDoc / publishArtifact := false
)

def generate(main: String, target: String) = Def.task {
  val (classPath, out) = ((Compile / fullClasspath).value.files, checkout.value / target)
  runner.value
    .run(s"lightgbm_spark.codegen.$main", classPath, Seq(out.getPath), streams.value.log)
    .get
}

lazy val loader = project
  .in(file("native-loader"))
  .settings(
    common,
    name := "lightgbm-spark-native-loader",
    description := "Finds and binds lib_lightgbm for lightgbm-spark, and holds its CPU builds",
    libraryDependencies ++= Seq(
      "net.java.dev.jna" % "jna" % "5.18.1",
      "org.slf4j" % "slf4j-api" % "2.0.7" % Provided),
    Compile / resourceGenerators += Def.task {
      val out = (Compile / resourceManaged).value
      val python = sys.env.getOrElse("LIGHTGBM_SPARK_PYTHON", "python3")
      val script = checkout.value / "project" / "bundle_resources.py"
      if (Process(Seq(python, script.getPath, out.getPath)).! != 0) sys.error(s"$script failed")
      out.allPaths.get.filter(_.isFile)
    }
  )

lazy val spark = project
  .in(file("scala"))
  .dependsOn(loader)
  .settings(
    common,
    name := "lightgbm-spark",
    description := "LightGBM for Apache Spark that trains on the device you ask for",
    // The JIT would call the body of util.loop through an interface, for every cell.
    scalacOptions ++= {
      val loops = "lightgbm_spark.util.package$"
      if (is212.value) Seq("-opt:l:inline", s"-opt-inline-from:$loops")
      else Seq(s"-opt:inline:$loops")
    },
    libraryDependencies += "org.apache.spark" %% "spark-mllib" % sparkVersion.value % Provided,
    Test / javaOptions ++= "-Xmx2g" +: Seq(
      "java.lang.invoke",
      "java.nio",
      "java.util",
      "sun.nio.ch")
      .map(name => s"--add-opens=java.base/$name=ALL-UNNAMED"),
    Compile / sourceGenerators += Def.task {
      val declarations = (Compile / scalaSource).value / "lightgbm_spark" / "params"
      ParamAccessors.generate(declarations, (Compile / sourceManaged).value)
    },
    // JNA's native half binds to its package name, so it is bundled without shading.
    assembly / assemblyOption ~= (_.withIncludeScala(false)),
    assembly / assemblyMergeStrategy ~= { default => path =>
      if (path.startsWith("META-INF/lightgbm-spark/")) MergeStrategy.singleOrError
      else default(path)
    },
    assembly / assemblyOutputPath := checkout.value / "python" / "lightgbm_spark" / "_jars" /
      s"${name.value}_${scalaBinaryVersion.value}-${version.value}.jar",
    TaskKey[Unit]("generatePython") := generate("GeneratePython", "python/lightgbm_spark").value,
    TaskKey[Unit]("generateReference") := generate("GenerateReference", "docs/params.md").value
  )

lazy val root = project
  .in(file("."))
  .aggregate(loader, spark)
  .settings(
    publish / skip := true,
    crossScalaVersions := Nil,
    // The examples are a build of their own, as a user's program is.
    Compile / scalafmt / unmanagedSources := (file("examples/scala/src") ** "*.scala").get
  )
