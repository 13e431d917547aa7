"""Nicknames that need more than letters and plain spaces."""

AS_PEOPLE_TYPE_THEM = {
    "Persian": "نیک\u200cپی",
    "Japanese": "山田\u3000太郎",
    "a kanji's variant": "葛\U000e0100城",
    "Hindi": "हिन्दी",
    "Sinhala": "ශ්\u200dරී",
    "Malayalam": "മോഹന്\u200d",
    "Burmese": "ကျော်",
    "an astronaut": "\U0001f469\U0001f3fd\u200d\U0001f680",
    "a heart on fire": "\u2764\ufe0f\u200d\U0001f525",
    "the flag of Wales": "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
    "an emoji of Unicode 15": "Jo \U0001fa77",
}
