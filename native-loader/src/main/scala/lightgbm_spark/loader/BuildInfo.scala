package lightgbm_spark.loader

import java.net.URL
import java.util.Properties

import lightgbm_spark.util.closing

private[lightgbm_spark] final class StaleFile(message: String)
    extends IllegalStateException(message)

private[lightgbm_spark] object StaleFile {
  def check(file: String, version: String, owner: String, expected: String)(cure: String): Unit =
    if (version != expected)
      throw new StaleFile(s"$file is of lightgbm-spark $version, but $owner is of $expected. $cure")
}

/** The versions that a jar records about itself. */
private[lightgbm_spark] final case class BuildInfo(version: String, lightgbm: String, jar: String) {

  /** Refuses a jar of another version, which would otherwise run unnoticed. */
  def requireVersion(expected: String, owner: String): Unit =
    StaleFile.check(jar, version, owner, expected)(
      "Remove the stale jar from the class path (spark.jars, extraClassPath, cluster libraries) " +
        "and restart Spark.")
}

private[lightgbm_spark] object BuildInfo {

  /** Describes the first lightgbm-spark jar on the class path, whose classes are the ones run. */
  lazy val main: BuildInfo = read(getClass.getResource("/lightgbm_spark/build.properties"))

  private[loader] def read(resource: URL): BuildInfo = {
    val properties = new Properties
    closing(resource.openStream())(properties.load(_))
    val jar = resource.getPath.stripPrefix("file:").split("!/").head
    BuildInfo(properties.getProperty("version"), properties.getProperty("lightgbm"), jar)
  }
}
