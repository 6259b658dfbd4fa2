"""Made-up essays for the tests of finding prose."""

import textwrap

PARAGRAPHS = [
    "Our town should keep its library open in the evening. Many students have no quiet place at "
    "home, and a well-known study says that their self-esteem grows when they finish their work.",
    "First, the library has computers that everybody can use. My neighbour wrote her application "
    "there, because her family could not afford a connection. Mr. Hale helped her on 3 May 2024.",
    "Some people answer that longer hours are expensive. However, volunteers could sit at the "
    "desk, and the building is heated anyway. In conclusion, an open door is worth its "
    "small price.",
]
ESSAY = "\n".join(PARAGRAPHS)
GERMAN = (
    "Viele Schülerinnen machen ihre Hausaufgaben in der Stadtbibliothek, weil sie zu Hause keinen "
    "ruhigen Platz haben. Deshalb schreibe ich eine E-Mail an die Kinder- und Jugendabteilung, die "
    "über die Öffnungszeiten entscheidet."
)
PORTUGUESE = (
    "A biblioteca da cidade deveria ficar aberta na segunda-feira, porque muitos estudantes não "
    "têm um lugar tranquilo em casa. Torna-se necessário ampliar o horário, e a prefeitura pode "
    "fazê-lo com a ajuda de voluntários."
)
ARABIC = (
    "يجب أن تبقى مكتبة المدينة مفتوحة في المساء لأن كثيرا من الطلاب لا يجدون مكانا هادئا في البيت. "
    "وفي المكتبة حواسيب يستطيع الجميع استخدامها، ويمكن للمتطوعين أن يساعدوا الموظفين في عملهم."
)
CHINESE = (
    "我认为图书馆晚上应该开放，因为很多学生在家里没有安静的地方学习。图书馆里有大家都可以使用的电脑，"
    "也有愿意帮助别人的志愿者。有人说延长时间太贵了，但是一扇敞开的门值得我们付出这一点代价。"
)


def wrap(text, width=72, between="\n\n"):
    return between.join(textwrap.fill(paragraph, width) for paragraph in text.split("\n"))
