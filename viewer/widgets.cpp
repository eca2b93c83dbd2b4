#include "viewer/widgets.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <algorithm>
#include <backends/imgui_impl_opengl3.h>
#include <cmath>
#include <imgui.h>
#include <imgui_freetype.h>
#include <string>

namespace {

constexpr ImU32 INKS[] = {IM_COL32(230, 232, 237, 255), IM_COL32(158, 165, 178, 255), IM_COL32(92, 173, 255, 255),
                          IM_COL32(255, 190, 80, 255),  IM_COL32(54, 59, 70, 255),    IM_COL32(20, 22, 27, 255)};
constexpr ImU32 BACK = IM_COL32(31, 33, 41, 255), RAISED = IM_COL32(51, 56, 66, 255),
                HOVERED = IM_COL32(68, 76, 92, 255), LIT = IM_COL32(44, 94, 150, 255);

/* Like Dear ImGui's own context, there is one. */
struct {
    const void *font;
    int font_bytes;
    float em, used; /* the second is of the row, in ems */
    double last_pass;
    bool is_font_stale, has_keyboard, has_list, has_section, sees_edited;
    FILE *places;
    ImGuiID edited;
    char unedited[WIDGETS_LONGEST_INPUT], edit[WIDGETS_LONGEST_INPUT];
} ui;

ImVec2 point(double x, double y) { return {static_cast<float>(x), static_cast<float>(y)}; }
float pixels(double ems) { return std::round(static_cast<float>(ems) * ui.em); }
float width_of(const std::string &text) { return ImGui::CalcTextSize(text.c_str()).x; }

void set_colors(ImGuiStyle &style) {
    const auto paint = [&](ImU32 color, std::initializer_list<ImGuiCol> parts) {
        for (const ImGuiCol part : parts) style.Colors[part] = ImGui::ColorConvertU32ToFloat4(color);
    };
    paint(INKS[INK_TEXT], {ImGuiCol_Text, ImGuiCol_SliderGrabActive});
    paint(INKS[INK_ACCENT], {ImGuiCol_CheckMark, ImGuiCol_SliderGrab});
    paint(BACK, {ImGuiCol_WindowBg, ImGuiCol_PopupBg, ImGuiCol_ScrollbarBg});
    paint(RAISED, {ImGuiCol_FrameBg, ImGuiCol_Button});
    paint(IM_COL32(40, 44, 54, 255), {ImGuiCol_Header});
    paint(HOVERED, {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered, ImGuiCol_HeaderHovered,
                    ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_ScrollbarGrab});
    paint(LIT, {ImGuiCol_ButtonActive, ImGuiCol_HeaderActive, ImGuiCol_TextSelectedBg});
}

void set_size(int em) {
    /* Latin, Greek and Cyrillic; punctuation and indices; arrows; the minus and its neighbours. */
    static const ImWchar LETTERS[] = {0x20, 0x17F, 0x370, 0x45F, 0x2010, 0x209F, 0x2190, 0x21BB, 0x2200, 0x222B, 0};
    /* Dear ImGui sizes a font by its lines. */
    constexpr float LINE_IN_EMS = 1.164F;
    ui.em = static_cast<float>(em);
    ImFontAtlas &atlas = *ImGui::GetIO().Fonts;
    ImFontConfig font;
    font.FontDataOwnedByAtlas = false;
    font.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
    atlas.Clear();
    atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
    atlas.AddFontFromMemoryTTF(const_cast<void *>(ui.font), ui.font_bytes, pixels(LINE_IN_EMS), &font, LETTERS);
    atlas.Build();
    ui.is_font_stale = true;

    ImGuiStyle &style = ImGui::GetStyle();
    style.WindowPadding = {ui.em, pixels(0.6)};
    style.FramePadding = {pixels(0.3), pixels(0.23)};
    style.ItemSpacing = style.ItemInnerSpacing = {pixels(0.3), pixels(0.3)};
    style.FrameRounding = style.GrabRounding = style.PopupRounding = pixels(0.2);
    style.GrabMinSize = style.ScrollbarSize = pixels(0.75);
    style.WindowBorderSize = 0;
}

void note(const char *kind, const char *name, ImVec2 low, ImVec2 high) {
    if (ui.places && ImGui::IsRectVisible(low, high))
        fprintf(ui.places, "%s %.0f %.0f %.0f %.0f %s\n", kind, double{low.x}, double{low.y}, double{high.x - low.x},
                double{high.y - low.y}, name);
}

void note_item(const char *kind, const char *name) {
    note(kind, name, ImGui::GetItemRectMin(), ImGui::GetItemRectMax());
}

/* Puts the cursor where the next widget goes, and returns its width. */
float take_room(double ems) {
    constexpr float FULL = WIDGETS_ROW + 0.01F;
    if (ui.used + static_cast<float>(ems) > FULL) ui.used = 0;
    const float left = pixels(1 + double{ui.used});
    if (ui.used > 0) ImGui::SameLine();
    ImGui::SetCursorPosX(left);
    ui.used += static_cast<float>(ems);
    return pixels(1 + double{ui.used}) - left - (ui.used < FULL - 0.02F ? ImGui::GetStyle().ItemSpacing.x : 0);
}

/* In the middle, as long names often differ at their ends. */
std::string shortened(const std::string &text, float room) {
    const auto is_inside_letter = [&](size_t at) { return (text[at] & 0xC0) == 0x80; };
    if (width_of(text) <= width_of("…")) return text;
    std::string shown = text;
    for (size_t kept = std::min<size_t>(text.size() / 2, 100); kept > 0 && width_of(shown) > room; kept--) {
        size_t head = kept, tail = text.size() - kept;
        while (head > 0 && is_inside_letter(head)) head--;
        while (is_inside_letter(tail)) tail++;
        shown = text.substr(0, head) + "…" + text.substr(tail);
    }
    return shown;
}

/* At spaces, as Dear ImGui would also break a number at its point. A word that is longer than a line is cut. */
std::string wrapped(std::string text, float room) {
    for (size_t line = 0; line < text.size();) {
        const char *end = nullptr;
        ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), room, 0, &text[line], nullptr, &end);
        size_t cut = static_cast<size_t>(end - text.c_str());
        if (cut == text.size() || cut == line) break;
        const size_t space = text.rfind(' ', cut);
        const bool has_space = space != std::string::npos && space > line;
        if (has_space) cut = space;
        text.replace(cut, has_space, "\n");
        line = cut + 1;
    }
    return text;
}

/* Dear ImGui would hide what follows ## in a label, so widgets have none, and this writes over the last. */
void caption(const char *text, float left, float right, double align, widgets_ink ink) {
    if (!ImGui::IsItemVisible()) return;
    const ImVec2 low = ImGui::GetItemRectMin(), high = ImGui::GetItemRectMax();
    const float room = high.x - low.x - left - right;
    const std::string shown = shortened(text, room);
    widgets_write(shown.c_str(), double{low.x + left} + align * double{room}, double{low.y + high.y} / 2, align, ink);
    if (shown != text && ImGui::IsItemHovered()) ImGui::SetTooltip("%s", text);
}

struct scope {
    explicit scope(const char *name) { ImGui::PushID(name); }
    explicit scope(int number) { ImGui::PushID(number); }
    ~scope() { ImGui::PopID(); }
};

void end_section() {
    if (ui.has_section) ImGui::PopID();
    ui.has_section = false;
}

/* Below its button, as far as the window allows. Returns the rows. */
int place_list(int count, ImVec2 cell) {
    constexpr int USUAL_ROWS = 16;
    const ImVec2 window = ImGui::GetIO().DisplaySize, margin = ImGui::GetStyle().WindowPadding;
    const int most_rows = std::clamp(static_cast<int>((window.y - 2 * margin.y) / cell.y), 1, USUAL_ROWS);
    const int most_columns = std::max(1, static_cast<int>((window.x - 2 * margin.x) / cell.x));
    const int columns = std::min((count + most_rows - 1) / most_rows, most_columns);
    const int rows = (count + columns - 1) / columns;
    const ImVec2 size = {std::min(static_cast<float>(columns) * cell.x + 2 * margin.x, window.x),
                         std::min(static_cast<float>(rows) * cell.y + 2 * margin.y, window.y)};
    ImGui::SetNextWindowPos({std::min(ImGui::GetItemRectMin().x, window.x - size.x),
                             std::min(ImGui::GetItemRectMax().y, window.y - size.y)});
    ImGui::SetNextWindowSize(size);
    return rows;
}

bool choose_item(const char *const *items, int count, int *chosen) {
    ImVec2 cell = {pixels(6), pixels(1.5)};
    for (int k = 0; k < count; k++) cell.x = std::max(cell.x, std::min(width_of(items[k]) + ui.em, pixels(24)));
    const int rows = place_list(count, cell), earlier = *chosen;
    if (!ImGui::BeginPopup("items", ImGuiWindowFlags_NoMove)) return false;
    bool is_chosen = false;
    const ImVec2 corner = ImGui::GetCursorPos();
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
    for (int k = 0; k < count; k++) {
        const scope item(k);
        const int column = k / rows, row = k % rows;
        ImGui::SetCursorPos(
            {corner.x + static_cast<float>(column) * cell.x, corner.y + static_cast<float>(row) * cell.y});
        if (ImGui::Selectable("", k == earlier, 0, cell)) {
            *chosen = k;
            is_chosen = true;
        }
        note_item("item", items[k]);
        caption(items[k], pixels(0.3), 0, 0, k == earlier ? INK_ACCENT : INK_TEXT);
    }
    ImGui::PopStyleVar();
    if (ImGui::IsKeyPressed(GLFW_KEY_ESCAPE)) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
    ui.has_list = true;
    return is_chosen;
}

} // namespace

bool widgets_create(const void *font, size_t bytes) {
    static const int KEYS[][2] = {{ImGuiKey_Tab, GLFW_KEY_TAB},
                                  {ImGuiKey_LeftArrow, GLFW_KEY_LEFT},
                                  {ImGuiKey_RightArrow, GLFW_KEY_RIGHT},
                                  {ImGuiKey_Home, GLFW_KEY_HOME},
                                  {ImGuiKey_End, GLFW_KEY_END},
                                  {ImGuiKey_Delete, GLFW_KEY_DELETE},
                                  {ImGuiKey_Backspace, GLFW_KEY_BACKSPACE},
                                  {ImGuiKey_Enter, GLFW_KEY_ENTER},
                                  {ImGuiKey_KeyPadEnter, GLFW_KEY_KP_ENTER},
                                  {ImGuiKey_Escape, GLFW_KEY_ESCAPE}};
    ImGui::CreateContext();
    ui = {};
    ui.font = font;
    ui.font_bytes = static_cast<int>(bytes);
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = io.LogFilename = nullptr;
    /* The window is drawn only when it changes. */
    io.ConfigInputTextCursorBlink = false;
    for (const auto &key : KEYS) io.KeyMap[key[0]] = key[1];
    for (int k = 0; k < 6; k++) io.KeyMap[ImGuiKey_A + k] = static_cast<unsigned char>("ACVXYZ"[k]);
    io.GetClipboardTextFn = [](void *) { return glfwGetClipboardString(nullptr); };
    io.SetClipboardTextFn = [](void *, const char *text) { glfwSetClipboardString(nullptr, text); };
    set_colors(ImGui::GetStyle());
    return ImGui_ImplOpenGL3_Init("#version 450");
}

void widgets_destroy(void) {
    if (!ImGui::GetCurrentContext()) return;
    if (ImGui::GetIO().BackendRendererUserData) ImGui_ImplOpenGL3_Shutdown();
    ImGui::DestroyContext();
}

void widgets_give(const widgets_event *event) {
    ImGuiIO &io = ImGui::GetIO();
    const int code = event->code;
    switch (event->kind) {
    case widgets_event::EVENT_MOVE: io.MousePos = point(event->at[0], event->at[1]); return;
    case widgets_event::EVENT_LEAVE: io.MousePos = {-FLT_MAX, -FLT_MAX}; return;
    case widgets_event::EVENT_WHEEL: io.MouseWheel = static_cast<float>(event->notches); break;
    case widgets_event::EVENT_LETTER: io.AddInputCharacter(static_cast<unsigned>(code)); break;
    case widgets_event::EVENT_KEY:
        if (code >= 0 && code < IM_ARRAYSIZE(io.KeysDown)) io.KeysDown[code] = true;
        break;
    default:
        if (code < IM_ARRAYSIZE(io.MouseDown)) io.MouseDown[code] = event->kind == widgets_event::EVENT_PRESS;
    }
    io.KeyCtrl = event->modifiers & GLFW_MOD_CONTROL;
    io.KeyShift = event->modifiers & GLFW_MOD_SHIFT;
}

bool widgets_have_mouse(void) { return ImGui::GetIO().WantCaptureMouse; }
bool widgets_have_keyboard(void) { return ui.has_keyboard; }
bool widgets_have_list(void) { return ui.has_list; }

void widgets_begin(const int size[2], int em, FILE *places) {
    ImGuiIO &io = ImGui::GetIO();
    if (em != static_cast<int>(ui.em)) set_size(em);
    const double now = glfwGetTime();
    io.DeltaTime = static_cast<float>(std::max(now - ui.last_pass, 1e-6));
    io.DisplaySize = point(size[0], size[1]);
    ui.last_pass = now;
    ui.places = places;
    ui.has_keyboard = ui.has_list = ui.sees_edited = false;
    if (ui.is_font_stale) {
        ImGui_ImplOpenGL3_DestroyDeviceObjects();
        ImGui_ImplOpenGL3_CreateDeviceObjects();
        ui.is_font_stale = false;
    }
    ImGui::NewFrame();
}

/* A key is down for one pass, as the system repeats it. */
void widgets_end(void) {
    ImGui::Render();
    std::fill_n(ImGui::GetIO().KeysDown, IM_ARRAYSIZE(ImGuiIO::KeysDown), false);
    if (!ui.sees_edited) ui.edited = 0;
}

void widgets_draw(void) { ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData()); }

void widgets_begin_window(const char *name, widgets_area area) {
    ImGui::SetNextWindowPos(point(area.x, area.y));
    ImGui::SetNextWindowSize(point(area.width, area.height));
    ImGui::Begin(name, nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoScrollWithMouse |
                     ImGuiWindowFlags_NoFocusOnAppearing);
    ui.used = 0;
}

/* It spans the margins, so that its bar takes no room from the rows. */
void widgets_begin_scrolling(void) {
    ImGui::Spacing();
    ImGui::Separator();
    ImGui::SetCursorPos({0, ImGui::GetCursorPosY() - pixels(0.3) + 1});
    ImGui::PushClipRect({0, 0}, ImGui::GetIO().DisplaySize, false);
    ImGui::BeginChild("rows", {ImGui::GetWindowWidth(), 0}, false, ImGuiWindowFlags_AlwaysVerticalScrollbar);
    ui.used = 0;
}

void widgets_end_scrolling(void) {
    end_section();
    ImGui::EndChild();
    ImGui::PopClipRect();
}

void widgets_end_window(void) { ImGui::End(); }

bool widgets_section(const char *name, const char *title, widgets_ink ink, bool starts_open, bool must_open) {
    end_section();
    ImGui::PushID(name);
    ui.has_section = true;
    ui.used = 0;
    ImGui::Dummy({0, 0});
    ImGui::SetCursorPosX(pixels(0.75));
    if (must_open) ImGui::SetNextItemOpen(true);
    const bool is_open = ImGui::CollapsingHeader("##title", starts_open ? ImGuiTreeNodeFlags_DefaultOpen : 0);
    note_item("section", name);
    caption(title, pixels(1.9), 0, 0, ink);
    return is_open;
}

void widgets_end_row(void) { ui.used = 0; }

void widgets_text(const char *text, double ems, double align, widgets_ink ink) {
    ImGui::Dummy({take_room(ems), ImGui::GetTextLineHeight()});
    caption(text, 0, 0, align, ink);
}

void widgets_label(const char *text, double ems, double align, widgets_ink ink) {
    ImGui::Dummy({take_room(ems), ImGui::GetFrameHeight()});
    caption(text, 0, 0, align, ink);
}

void widgets_paragraph(const char *text, widgets_ink ink) {
    if (ui.used > WIDGETS_ROW - 1) ui.used = 0;
    const float width = take_room(WIDGETS_ROW - double{ui.used});
    const std::string lines = wrapped(text, width);
    ImGui::Dummy({width, ImGui::CalcTextSize(lines.c_str()).y});
    ImGui::GetWindowDrawList()->AddText(ImGui::GetItemRectMin(), INKS[ink], lines.c_str());
    note_item("text", text);
}

void widgets_progress(double share) {
    ImGui::Dummy({take_room(WIDGETS_ROW), pixels(0.3)});
    const ImVec2 low = ImGui::GetItemRectMin(), high = ImGui::GetItemRectMax();
    ImGui::GetWindowDrawList()->AddRectFilled(low, high, RAISED);
    ImGui::GetWindowDrawList()->AddRectFilled(low, {low.x + static_cast<float>(share) * (high.x - low.x), high.y},
                                              INKS[INK_ACCENT]);
}

bool widgets_button(const char *name, double ems, bool is_lit) {
    const scope button(name);
    ImGui::PushStyleColor(ImGuiCol_Button, is_lit ? LIT : RAISED);
    ImGui::PushStyleColor(ImGuiCol_ButtonHovered, is_lit ? LIT : HOVERED);
    const bool is_clicked = ImGui::Button("##button", {take_room(ems), 0});
    ImGui::PopStyleColor(2);
    note_item("button", name);
    caption(name, 0, 0, 0.5, INK_TEXT);
    return is_clicked;
}

bool widgets_checkbox(const char *name, double ems, bool is_on) {
    const scope checkbox(name);
    const float side = ImGui::GetFrameHeight(), width = take_room(ems);
    bool is_clicked = ImGui::Checkbox("##box", &is_on);
    note_item("checkbox", name);
    ImGui::SameLine(0, 0);
    is_clicked |= ImGui::InvisibleButton("name", {width - side, side});
    caption(name, pixels(0.4), 0, 0, INK_TEXT);
    return is_clicked;
}

bool widgets_list(const char *name, double ems, const char *const *items, int count, int *chosen) {
    const scope list(name);
    if (ImGui::Button("##list", {take_room(ems), 0})) ImGui::OpenPopup("items");
    note_item("list", name);
    const ImVec2 corner = ImGui::GetItemRectMax();
    const float x = corner.x - pixels(0.7), y = corner.y - ImGui::GetFrameHeight() / 2, half = pixels(0.3);
    ImGui::GetWindowDrawList()->AddTriangleFilled({x - half, y - half / 2}, {x + half, y - half / 2}, {x, y + half},
                                                  INKS[INK_FAINT]);
    if (*chosen >= 0 && *chosen < count) caption(items[*chosen], pixels(0.3), pixels(1.2), 0, INK_TEXT);
    return count > 0 && ImGui::IsPopupOpen("items") && choose_item(items, count, chosen);
}

/* Dear ImGui forgets an edit if another widget is clicked, so a copy is kept until the field has been left. */
bool widgets_input(const char *name, double ems, char *text, size_t capacity, bool takes_keyboard) {
    const scope input(name);
    const ImGuiID id = ImGui::GetID("##input");
    char shown[WIDGETS_LONGEST_INPUT];
    capacity = std::min(capacity, sizeof shown);
    snprintf(shown, capacity, "%s", ui.edited == id ? ui.edit : text);
    ImGui::SetNextItemWidth(take_room(ems));
    if (takes_keyboard) ImGui::SetKeyboardFocusHere();
    ImGui::InputText("##input", shown, capacity, ImGuiInputTextFlags_AutoSelectAll);
    note_item("input", name);
    note_item("text", shown);
    const bool is_active = ImGui::IsItemActive();
    ui.has_keyboard |= is_active;
    if (is_active && ui.edited == 0) {
        ui.edited = id;
        snprintf(ui.unedited, sizeof ui.unedited, "%s", shown);
    }
    if (ui.edited != id) return false;
    snprintf(ui.edit, sizeof ui.edit, "%s", shown);
    ui.sees_edited = is_active;
    if (is_active || strcmp(shown, ui.unedited) == 0) return false;
    snprintf(text, capacity, "%s", shown);
    return true;
}

widgets_grip widgets_slider(const char *name, double ems, double *share) {
    const scope slider(name);
    float place = static_cast<float>(std::fmax(0, std::fmin(*share, 1)));
    ImGui::SetNextItemWidth(take_room(ems));
    ImGui::SliderFloat("##slider", &place, 0, 1, "", ImGuiSliderFlags_NoInput | ImGuiSliderFlags_NoRoundToFormat);
    note_item("slider", name);
    const bool is_held = ImGui::IsItemActive();
    const bool has_moved = is_held && (ImGui::IsItemActivated() || ImGui::GetIO().MouseDelta.x != 0);
    if (has_moved) *share = double{place};
    return {is_held, has_moved, ImGui::IsItemDeactivated()};
}

widgets_area widgets_canvas(double ems, double pointer[2]) {
    ui.used = 0;
    ImGui::Dummy(ems > 0 ? ImVec2(take_room(WIDGETS_ROW), pixels(ems)) : ImGui::GetContentRegionAvail());
    note_item("canvas", "");
    const ImVec2 corner = ImGui::GetItemRectMin(), size = ImGui::GetItemRectSize();
    const ImVec2 mouse = ImGui::IsItemHovered() ? ImGui::GetMousePos() : ImVec2(NAN, NAN);
    pointer[0] = double{mouse.x};
    pointer[1] = double{mouse.y};
    return {double{corner.x}, double{corner.y}, double{size.x}, double{size.y}};
}

void widgets_fill(widgets_area area, widgets_ink ink) {
    ImGui::GetWindowDrawList()->AddRectFilled(point(area.x, area.y), point(area.x + area.width, area.y + area.height),
                                              INKS[ink]);
}

void widgets_line(const double from[2], const double to[2], double width, widgets_ink ink) {
    ImGui::GetWindowDrawList()->AddLine(point(from[0], from[1]), point(to[0], to[1]), INKS[ink],
                                        static_cast<float>(width));
}

void widgets_write(const char *text, double x, double y, double align, widgets_ink ink) {
    const ImVec2 size = ImGui::CalcTextSize(text);
    const ImVec2 corner = point(std::round(x - align * double{size.x}), std::round(y - double{size.y} / 2));
    ImGui::GetWindowDrawList()->AddText(corner, INKS[ink], text);
    note("text", text, corner, {corner.x + size.x, corner.y + size.y});
}

double widgets_measure(const char *text) { return double{width_of(text)}; }
