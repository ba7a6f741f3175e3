package lightgbm_spark.loader

import java.io.{File, IOException, ObjectInputStream, ObjectStreamClass}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path, Paths}
import java.util.concurrent.TimeUnit

import lightgbm_spark.util.closing

/**
 * Tries a library and a device in a child JVM. A damaged library or a GPU driver can kill the
 * process that loads it, and the executor must survive in order to report that.
 */
private[loader] object Probe {
  private val TimeoutSeconds = 180L

  def run(library: Path, request: DeviceRequest): Either[Problem, Hardware] = {
    val folder = Files.createTempDirectory("lightgbm-spark-probe-").toFile
    try runIn(folder, library, request)
    catch {
      case error: IOException =>
        Left(Problem(s"could not be tried ($error)", "Let the executor start a `java` process."))
    } finally {
      folder.listFiles().foreach(_.delete())
      folder.delete()
    }
  }

  private def runIn(folder: File, library: Path, request: DeviceRequest) = {
    val (answer, output) = (new File(folder, "answer"), new File(folder, "output"))
    val ids = Seq(request.platformId, request.deviceId).map(_.getOrElse(-1).toString)
    val arguments = Seq(answer.getPath, library.toString, request.device.name) ++ ids
    val builder = new ProcessBuilder(javaCommand(folder) ++ arguments: _*)
    // A child that inherited the executor's agent or debugger would compete with it for a port.
    Seq("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS").foreach(
      builder.environment.remove)
    val child = builder.redirectErrorStream(true).redirectOutput(output).start()
    try
      if (!child.waitFor(TimeoutSeconds, TimeUnit.SECONDS)) {
        Left(Problem(s"hung for $TimeoutSeconds s in a trial", "Check the GPU and its driver."))
      } else if (answer.length > 0) read(answer)
      else {
        val lines = new String(Files.readAllBytes(output.toPath), UTF_8).split('\n')
        val clue = lines.map(_.stripPrefix("#").trim).filter(_.nonEmpty).take(2).mkString(" ")
        Left(Problem(s"crashed the process that tried it: $clue", LinkErrors.Rebuild))
      }
    finally child.destroyForcibly()
  }

  private def javaCommand(folder: File): Seq[String] = {
    val classPath = Seq[Class[_]](getClass, classOf[Option[_]], classOf[com.sun.jna.Native])
      .map(needed => Paths.get(needed.getProtectionDomain.getCodeSource.getLocation.toURI))
    Seq(
      Paths.get(sys.props("java.home"), "bin", "java").toString,
      "-Xmx64m",
      "-XX:+UseSerialGC",
      "-XX:TieredStopAtLevel=1",
      "-XX:+IgnoreUnrecognizedVMOptions",
      "-XX:-CreateCoredumpOnCrash",
      s"-XX:ErrorFile=${new File(folder, "crash")}",
      s"-Djava.io.tmpdir=${sys.props("java.io.tmpdir")}",
      "-cp",
      classPath.distinct.mkString(File.pathSeparator),
      ProbeMain.getClass.getName.stripSuffix("$")
    )
  }

  private def read(answer: File): Either[Problem, Hardware] = {
    // By default the stream would ask Scala's class loader, which cannot see an added jar.
    val in = new ObjectInputStream(Files.newInputStream(answer.toPath)) {
      override def resolveClass(description: ObjectStreamClass): Class[_] =
        Class.forName(description.getName, false, Probe.getClass.getClassLoader)
    }
    closing(in)(_.readObject().asInstanceOf[Either[Problem, Hardware]])
  }
}
