#include "io/vtk_polydata.h"

#include "io/vtk.h"

static size_t array_bytes(const carom_vtk_polydata *p, const carom_vtk_array *array) {
    return p->point_count * (size_t)array->components * sizeof(float);
}

static size_t point_bytes(const carom_vtk_polydata *p) { return p->point_count * sizeof(double[3]); }
static size_t cell_bytes(const carom_vtk_polydata *p) { return p->cell_count * (size_t)p->corners * sizeof *p->cells; }

/* VTK has a string as the numbers of its bytes, and a 0. */
static void print_names(FILE *stream, const carom_vtk_polydata *p) {
    fprintf(stream, "<Array type=\"String\" Name=\"%s\" NumberOfTuples=\"%d\" format=\"ascii\">", p->list,
            p->name_count);
    for (int k = 0; k < p->name_count; k++) {
        for (const char *letter = p->names[k]; *letter; letter++) fprintf(stream, "%d ", *letter);
        fputs("0 ", stream);
    }
    fputs("</Array>", stream);
}

static void print_heading(FILE *stream, const carom_vtk_polydata *p) {
    const char *kind = p->corners == 2 ? "Lines" : "Polys";
    fprintf(stream, VTK_BEGIN_FILE("PolyData") "<PolyData>\n<FieldData>" VTK_TIME_VALUE, p->time);
    print_names(stream, p);
    fprintf(stream,
            "</FieldData>\n<Piece NumberOfPoints=\"%zu\" NumberOf%s=\"%zu\">\n"
            "<PointData Scalars=\"%s\" Vectors=\"%s\" Normals=\"%s\">\n",
            p->point_count, kind, p->cell_count, p->scalars, p->vectors, p->normals);
    size_t offset = 0;
    for (const carom_vtk_array *array = p->arrays; array < p->arrays + p->array_count; array++) {
        carom_vtk_declare_array(stream, array->type, array->name, array->components, offset);
        offset += sizeof(uint64_t) + array_bytes(p, array);
    }
    fputs("</PointData>\n<Points>\n", stream);
    carom_vtk_declare_array(stream, "Float64", "Points", 3, offset);
    offset += sizeof(uint64_t) + point_bytes(p);
    fprintf(stream, "</Points>\n<%s>\n", kind);
    carom_vtk_declare_array(stream, "Int32", "connectivity", 1, offset);
    carom_vtk_declare_array(stream, "Int64", "offsets", 1, offset + sizeof(uint64_t) + cell_bytes(p));
    fprintf(stream, "</%s>\n</Piece>\n</PolyData>\n" VTK_BEGIN_DATA, kind);
}

static void print_number(FILE *stream, uint64_t number) { fwrite(&number, sizeof number, 1, stream); }

static void print_block(FILE *stream, const void *data, size_t bytes) {
    print_number(stream, bytes);
    fwrite(data, 1, bytes, stream);
}

bool carom_vtk_print_polydata(FILE *stream, const void *polydata) {
    const carom_vtk_polydata *p = polydata;
    print_heading(stream, p);
    for (const carom_vtk_array *array = p->arrays; array < p->arrays + p->array_count; array++)
        print_block(stream, array->values, array_bytes(p, array));
    print_block(stream, p->points, point_bytes(p));
    print_block(stream, p->cells, cell_bytes(p));
    print_number(stream, p->cell_count * sizeof(uint64_t));
    for (size_t k = 1; k <= p->cell_count; k++) print_number(stream, k * (size_t)p->corners);
    return fputs(VTK_END_FILE, stream) >= 0 && !ferror(stream);
}
