"""Cleans a few orders on Spark: spark-submit orders.py orders.lbc"""

import sys

import lariat_spark
from pyspark.sql import SparkSession

ORDERS = ["1,oslo,19.90", "2,,5.00", "3,lima,7.25", "4,oslo,free"]


def main(program: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    lines = spark.createDataFrame([(order,) for order in ORDERS], "value string")
    result = lariat_spark.apply(lines, program, "id long, city string, total decimal(9, 2)")
    result.outcomes.persist()
    result.rows.show()
    result.rejections.selectExpr("string(input)", "message").show(truncate=False)


if __name__ == "__main__":
    main(sys.argv[1])
