package lightgbm_spark.loader

import java.net.URLClassLoader
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}
import java.nio.file.StandardCopyOption.REPLACE_EXISTING
import java.util.zip.{ZipEntry, ZipOutputStream}

import scala.sys.process.Process

import lightgbm_spark.loader.LibrarySource.{Bundled, CudaJar, UserPath}
import lightgbm_spark.util.{Platform, closing}
import org.scalatest.funsuite.AnyFunSuite

/** The search, over real files. */
class LibrarySearchSuite extends AnyFunSuite {
  private val name = Platform.current.libraryName
  private val good = Files.readAllBytes(Bundled.locate().toOption.get)
  private val noJar = CudaJar(Nil)

  private def file(content: Array[Byte]): Path = {
    val folder = Files.createTempDirectory("search-suite")
    Seq(folder, folder.resolve(name)).foreach(_.toFile.deleteOnExit())
    Files.write(folder.resolve(name), content)
  }

  private def path(content: Array[Byte]) = UserPath(Some(file(content).toString))

  private def cudaJar(library: Array[Byte], version: String = BuildInfo.main.version): CudaJar = {
    val jar = file(Array.empty)
    closing(new ZipOutputStream(Files.newOutputStream(jar))) { zip =>
      val entries = Seq(
        "build.properties" -> s"version=$version".getBytes(UTF_8),
        s"${Platform.current}/$name" -> library)
      for ((entry, content) <- entries) {
        zip.putNextEntry(new ZipEntry(s"lightgbm_spark/cuda/$entry"))
        zip.write(content)
      }
    }
    CudaJar(Seq(new URLClassLoader(Array(jar.toUri.toURL), null)))
  }

  private def forCpu(sources: LibrarySource*): Selection =
    LibrarySearch.select(DeviceRequest(Device.Cpu), sources :+ Bundled).toOption.get

  /** The one warning with which the search passes over this library. */
  private def warningFor(content: Array[Byte]): String = {
    val found = forCpu(path(content), noJar)
    assert(found.source == Bundled && found.warnings.size == 1)
    found.warnings.head
  }

  /** A real library that links `dependency`, which is then taken away. */
  private def linkedAgainst(dependency: String): Array[Byte] = {
    val source = file(
      "void LGBM_BoosterCreate(){} void LGBM_DatasetSerializeReferenceToBinary(){}".getBytes(UTF_8))
    val (needed, out) = (file(Array.empty), file(Array.empty))
    val compile = Seq("cc", "-shared", "-fPIC", "-x", "c", source.toString, "-x", "none")
    assert(Process(compile ++ Seq(s"-Wl,-soname,$dependency", "-o", needed.toString)).! == 0)
    assert(
      Process(compile ++ Seq("-Wl,--no-as-needed", needed.toString, "-o", out.toString)).! == 0)
    Files.readAllBytes(out)
  }

  test("the path comes before the CUDA jar, and the CUDA jar before the bundled library") {
    val (first, second) = (path(good :+ 1.toByte), cudaJar(good :+ 2.toByte))
    val found =
      Seq(forCpu(first, second), forCpu(UserPath(None), second), forCpu(UserPath(None), noJar))
    assert(found.map(_.source) == Seq(first, second, Bundled))
    assert(found.map(_.file.sha256).distinct.size == 3)
    assert(found.forall(_.warnings.isEmpty))
    assert(LibrarySource.all(Some("here")).map(_.label) == Seq(first, second, Bundled).map(_.label))
  }

  test("a missing path and a corrupt CUDA jar are each passed over with a warning") {
    val found = forCpu(UserPath(Some("/no/such/file")), cudaJar(good.take(good.length / 2)))
    assert(found.source == Bundled)
    assert(found.warnings.size == 2)
    assert(found.warnings(0).contains("/no/such/file does not exist"))
    assert(found.warnings(1).contains("in place of CUDA jar: crashed the process that tried it"))
  }

  test("a library that is replaced under a running JVM is not taken for the new one") {
    val inUse = file(good :+ 3.toByte)
    assert(forCpu(UserPath(Some(inUse.toString))).warnings.isEmpty)
    Files.move(file(good ++ Seq[Byte](4, 4)), inUse, REPLACE_EXISTING)
    assert(forCpu(UserPath(Some(inUse.toString))).warnings.head.contains("Restart Spark"))
  }

  test("a library for another architecture gets its own cure") {
    val s390 = good.updated(18, 22.toByte).updated(19, 0.toByte)
    assert(warningFor(s390).contains(s"Use a library built for ${Platform.current}"))
    val appleSilicon =
      Array(0xcf, 0xfa, 0xed, 0xfe, 12, 0, 0, 1).map(_.toByte) ++ new Array[Byte](64)
    assert(warningFor(appleSilicon).contains("built for macos-aarch64"))
  }

  test("a missing OpenMP runtime gets its own cure") {
    assert(warningFor(linkedAgainst("libgomp.so.99")).contains("apt-get install libgomp1"))
    assert(warningFor(linkedAgainst("libomp.so.99")).contains("brew install libomp"))
    assert(warningFor(linkedAgainst("libnccl.so.99")).contains("Install libnccl.so.99"))
  }

  test("what the loaders of other systems say is understood too") {
    val mac = "dlopen(/a/lib_lightgbm.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib"
    assert(LinkErrors.explain(mac).cure.get.contains("brew install libomp"))
    val oldSystem =
      "/lib64/libc.so.6: version `GLIBC_2.34' not found (required by /a/lib_lightgbm.so)"
    assert(LinkErrors.explain(oldSystem).reason.startsWith("needs GLIBC_2.34"))
    val noExec = "/tmp/a/lib_lightgbm.so: failed to map segment from shared object"
    assert(LinkErrors.explain(noExec).cure.get.contains("noexec"))
  }

  test("a CUDA jar of another version is an error, not a fallback") {
    val error = intercept[StaleFile](forCpu(cudaJar(good, version = "0.0.1")))
    assert(error.getMessage.contains("is of lightgbm-spark 0.0.1"))
  }

  test("OpenCL takes a GPU before a CPU, and never another device than was asked for") {
    val devices = Seq(
      Hardware("pocl", false, 0, 0),
      Hardware("first", true, 1, 0),
      Hardware("second", true, 1, 1))
    def choose(platform: Option[Int], device: Option[Int]) =
      OpenClDevices
        .choose(devices, DeviceRequest(Device.OpenCl, platform, device))
        .toOption
        .map(_.name)
    assert(choose(None, None).contains("first"))
    assert(choose(None, Some(1)).contains("second"))
    assert(choose(Some(0), None).contains("pocl"))
    assert(choose(Some(0), Some(1)).isEmpty)
  }
}
