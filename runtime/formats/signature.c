#include "runtime/formats/signature.h"

#include "runtime/formats/input_format.h"

#include <sys/param.h>

#define BYTES(literal)                                                                             \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }
#define HAS_ZERO_WITHIN(count) .evidence = BYTES("\0"), .within = (count)

#define UNPACK "unpack it first, or use zip, gzip, zstd, bzip2 or xz"
#define CONVERT "convert it to Parquet or CSV"
#define EXPORT "export its rows as CSV"

static const lr_signature signatures[] = {
    { "gzip", BYTES("\x1f\x8b"), .codec = &lr_gzip, .extension = ".gz" },
    { "zstd", BYTES("\x28\xb5\x2f\xfd"), .codec = &lr_zstd, .extension = ".zst" },
    /* Its parallel compressor starts with a frame that is to be skipped. */
    { "zstd", BYTES("\x50\x2a\x4d\x18"), .codec = &lr_zstd, .extension = ".zstd" },
    { "bzip2", BYTES("BZh"), .evidence = BYTES("1AY&SY"), .within = 10, .codec = &lr_bzip2,
      .extension = ".bz2" },
    { "bzip2", BYTES("BZh"), .evidence = BYTES("\x17rE8P\x90"), .within = 10, .codec = &lr_bzip2 },
    { "xz", BYTES("\3757zXZ\0"), .codec = &lr_xz, .extension = ".xz" },
    { "a zip archive", BYTES("PK\3\4"), .is_zip = true, .extension = ".zip" },
    { "a zip archive", BYTES("PK\5\6"), .is_zip = true },
    { "a zip archive", BYTES("PK\7\10PK"), .is_zip = true },

    { "Avro", BYTES("Obj\1"), .format = LR_FROM_AVRO },
    /* A page and a footer both start with a Thrift field of this number and type. */
    { "Parquet", BYTES("PAR1\x15"), .format = LR_FROM_PARQUET },

    { "encrypted Parquet", BYTES("PARE"), HAS_ZERO_WITHIN(8) },
    { "ORC", BYTES("ORC"), HAS_ZERO_WITHIN(16), .way_out = CONVERT },
    { "an Arrow or Feather file", BYTES("ARROW1\0\0"), .way_out = CONVERT },
    { "an Arrow or Feather file", BYTES("FEA1\0"), .way_out = CONVERT },
    { "an Arrow stream", BYTES("\xff\xff\xff\xff"), HAS_ZERO_WITHIN(8), .way_out = CONVERT },
    { "a Hadoop sequence file", BYTES("SEQ\6"), .way_out = CONVERT },
    { "HDF5", BYTES("\x89HDF\r\n"), .way_out = CONVERT },
    { "a NumPy array", BYTES("\x93NUMPY"), HAS_ZERO_WITHIN(8), .way_out = CONVERT },
    { "an SPSS file", BYTES("$FL2@(#)"), .way_out = EXPORT },
    { "a Stata file", BYTES("<stata_dta><header>"), .way_out = EXPORT },
    { "a SAS file", BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60"), .way_out = EXPORT },
    { "an SQLite database", BYTES("SQLite format 3\0"), .way_out = EXPORT },
    { "an Access database", BYTES("\0\1\0\0Standard "), .way_out = EXPORT },
    { "a PostgreSQL dump", BYTES("PGDMP\1"), HAS_ZERO_WITHIN(8),
      .way_out = "restore it, and read postgresql://" },
    { "an old Excel workbook (.xls), or another old or encrypted Office file",
      BYTES("\xd0\xcf\x11\xe0"), .is_compound = true,
      .way_out = "save it as .xlsx, with no password" },

    { "a tar archive", BYTES("ustar"), .offset = 257, HAS_ZERO_WITHIN(257),
      .way_out = "unpack it first, or use zip" },
    { "a 7z archive", BYTES("7z\xbc\xaf\x27\x1c"), .way_out = UNPACK },
    { "a RAR archive", BYTES("Rar!\x1a\7"), .way_out = UNPACK },
    { "LZ4 data", BYTES("\4\x22\x4d\x18"), .way_out = UNPACK },
    { "LZ4 data", BYTES("\2\x21\x4c\x18"), .way_out = UNPACK },
    { "Snappy data", BYTES("\xff\6\0\0sNaPpY"), .way_out = UNPACK },
    { "LZO data", BYTES("\x89LZO\0"), .way_out = UNPACK },
    { "lzip data", BYTES("LZIP\1"), .way_out = UNPACK },
    { "the output of `compress` (.Z)", BYTES("\x1f\x9d"), .way_out = UNPACK },

    { "a PDF document", BYTES("%PDF-"), .evidence = BYTES(" 0 obj"), .within = 1024 },
    { "a PNG image", BYTES("\x89PNG\r\n") },
    { "a JPEG image", BYTES("\xff\xd8\xff") },
    { "a GIF image", BYTES("GIF8"), HAS_ZERO_WITHIN(16) },
    { "a TIFF image", BYTES("II*\0") },
    { "a TIFF image", BYTES("MM\0*") },
    { "a WebP image, or sound or video", BYTES("RIFF"), HAS_ZERO_WITHIN(20) },
    { "a compiled program", BYTES("\177ELF") },
};

static lr_text first_bytes(lr_text text, size_t count)
{
    return lr_text_slice(text, 0, MIN(text.length, count));
}

/* A record that has come whole must not wait for a signature that lies further on. */
static bool may_hold_record(lr_text text)
{
    for (size_t i = 0; i < text.length && text.data[i] != '\0'; i++)
        if (text.data[i] == '\n' || text.data[i] == '\r' || text.data[i] == '}')
            return true;
    return false;
}

/* Gives LR_OK, LR_MISMATCH, or LR_AGAIN if there are too few bytes to tell. */
static lr_status match(const lr_signature *signature, lr_text start)
{
    const lr_text before = first_bytes(start, signature->offset);
    const lr_text magic =
        first_bytes(lr_text_slice(start, before.length, start.length), signature->magic.length);
    if (may_hold_record(before) || !lr_text_starts_with(signature->magic, magic))
        return LR_MISMATCH;
    if (magic.length < signature->magic.length)
        return LR_AGAIN;
    const lr_text window = first_bytes(start, signature->within);
    if (signature->within == 0 ||
        memmem(window.data, window.length, signature->evidence.data, signature->evidence.length))
        return LR_OK;
    return window.length < signature->within ? LR_AGAIN : LR_MISMATCH;
}

bool lr_find_signature(lr_text start, bool is_complete, const lr_signature **out)
{
    *out = NULL;
    for (size_t i = 0; i < LR_COUNT(signatures) && !*out; i++) {
        const lr_status status = match(&signatures[i], start);
        if (status == LR_AGAIN && !is_complete)
            return false;
        if (status == LR_OK)
            *out = &signatures[i];
    }
    return true;
}

const lr_signature *lr_packing_named(lr_text name)
{
    for (size_t i = 0; i < LR_COUNT(signatures); i++)
        if (signatures[i].extension && lr_has_extension(name, signatures[i].extension))
            return &signatures[i];
    return NULL;
}
