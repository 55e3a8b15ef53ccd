# Prints a week of made-up page views as JSON lines. The same ones every time, with any awk.

function draw() {
    seed = seed * 48271 % 2147483647
    return seed / 2147483647
}

# Early entries are the most likely.
function pick(list, count) {
    return list[1 + int(draw() * draw() * count)]
}

BEGIN {
    seed = 20240301
    country_count = split("Korea Brazil Germany India Kenya Mexico Japan Canada", countries)
    page_count = split("/ /search /pricing /docs /blog /login /cart /help", pages)
    device_count = split("phone desktop tablet", devices)
    for (second = 0; second < 7 * 86400; second += 1 + int(draw() * 11)) {
        printf "{\"time\":\"2024-03-%02dT%02d:%02d:%02dZ\"", 1 + second / 86400, second / 3600 % 24,
            second / 60 % 60, second % 60
        printf ",\"country\":\"%s\"", pick(countries, country_count)
        printf ",\"page\":\"%s\"", pick(pages, page_count)
        printf ",\"device\":\"%s\"", pick(devices, device_count)
        printf ",\"load_ms\":%d}\n", 20 + draw() * draw() * 2000
    }
}
