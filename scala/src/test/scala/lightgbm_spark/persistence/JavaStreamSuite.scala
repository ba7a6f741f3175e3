package lightgbm_spark.persistence

import java.io.File

import scala.util.{Random, Try}

import org.apache.commons.io.FileUtils
import org.apache.commons.lang3.SerializationUtils
import org.scalatest.funsuite.AnyFunSuite

class JavaStreamSuite extends AnyFunSuite {
  test("a long text of any characters is read as Java wrote it") {
    val text = "a\u0000é€\ud83d\ude00" * 20000
    val read = JavaStream.read(SerializationUtils.serialize((text, Some(text))), "It")
    val pair = read.asInstanceOf[JavaStream.Instance].fields
    assert(pair("_1") == text)
    assert(pair("_2").asInstanceOf[JavaStream.Instance].fields("value") == text)
  }

  test("a class that would run code of its own is refused") {
    val bytes = SerializationUtils.serialize(new java.util.HashMap[String, String])
    val error = intercept[IllegalArgumentException](JavaStream.read(bytes, "It"))
    assert(error.getMessage == "It cannot be read: java.util.HashMap writes itself.")
  }

  test("a damaged booster gives a model or a refusal") {
    val whole = FileUtils.readFileToByteArray(
      new File("../tests/saved/synapseml-1.1.3/stopped/complexParams/lightGBMBooster"))
    val random = new Random(0)
    val failures = Seq
      .fill(5000) {
        val bytes = whole.clone()
        for (_ <- 0 to random.nextInt(3))
          bytes(random.nextInt(bytes.length)) = random.nextInt(256).toByte
        Try(SynapseML.booster(bytes, "It")).failed.toOption
      }
      .flatten
    assert(failures.size > 1000)
    assert(failures.find(_.getClass != classOf[IllegalArgumentException]).isEmpty)
  }
}
