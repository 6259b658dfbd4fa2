"""Essays in other languages, put together from model-written sentences. Longer is better."""

from random import Random

SENTENCES = {
    "zh": [
        "我认为我们的城市需要一个新的公园。",
        "孩子们放学以后，可以在那里安全地玩耍。",
        "老人早上喜欢在树下散步、聊天。",
        "难道干净的空气不重要吗？",
        "建设公园需要很多钱，但是这是值得的！",
        "我的朋友每个周末都想去踢足球。",
        "图书馆旁边有一块没有人使用的土地。",
        "总而言之，绿色的环境对大家的健康都有好处。",
    ],
    "ar": [
        "أعتقد أن مدينتنا تحتاج إلى حديقة جديدة. ",
        "يستطيع الأطفال أن يلعبوا هناك بأمان بعد المدرسة. ",
        "يحب كبار السن المشي تحت الأشجار، والحديث مع الجيران. ",
        "أليس الهواء النظيف مهما لنا جميعا؟ ",
        "بناء الحديقة يحتاج إلى مال كثير، ولكنه يستحق ذلك. ",
        "يريد صديقي أن يلعب كرة القدم في نهاية كل أسبوع. ",
        "توجد أرض فارغة بجانب المكتبة لا يستخدمها أحد. ",
        "وفي النهاية، فإن البيئة الخضراء مفيدة لصحة الجميع. ",
    ],
    # wordfreq has no list for Swahili.
    "sw": [
        "Nadhani mji wetu unahitaji bustani mpya. ",
        "Watoto wanaweza kucheza huko kwa usalama baada ya shule. ",
        "Wazee wanapenda kutembea chini ya miti, na kuzungumza na majirani. ",
        "Je, hewa safi si muhimu kwetu sote? ",
        "Kujenga bustani kunahitaji pesa nyingi, lakini inafaa. ",
        "Rafiki yangu anataka kucheza mpira kila mwisho wa wiki. ",
        "Kuna ardhi tupu karibu na maktaba ambayo hakuna anayeitumia. ",
        "Kwa hiyo, mazingira ya kijani ni mazuri kwa afya ya kila mtu. ",
    ],
}


def graded_in(language, count=24):
    """Essays, and their grades from 1 to 4."""
    random, grades = Random(0), [1 + number % 4 for number in range(count)]
    essays = ["".join(random.sample(SENTENCES[language], 2 * grade)).strip() for grade in grades]
    return essays, grades
