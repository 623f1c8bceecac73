import pytest

from bertmasker_plugin.text import language

ENGLISH = [
    "Fast shipping, nice colour, fits well, highly recommend",
    "Battery died, screen cracked, support useless, avoid",
    "Lovely café, friendly staff, cheap lunch, quick service",
    "The tikka masala was too spicy.",
    *("Amazing!", "None", "Sooooo good!!", "ok", "GREAT PRODUCT", "5/5", "👍", ""),
]
FOREIGN = {
    "Schlechte Qualität, sofort kaputt": "de",
    "Le couvercle ferme mal et la poignée chauffe": "fr",
    "La tapa no cierra bien y el asa se calienta mucho": "es",
    "Czajnik przecieka, rączka się nagrzewa, nie polecam": "pl",
    "Крышка протекает, а ручка очень быстро нагревается": "ru",
    "质量很差": "zh",
}


@pytest.mark.parametrize("text", ENGLISH)
def test_terse_english_and_texts_without_letters_are_readable(text):
    assert language.is_readable(text, ["en"])


@pytest.mark.parametrize(("text", "code"), FOREIGN.items())
def test_another_language_is_readable_only_to_the_multilingual_encoder(text, code):
    assert language.language_of(text) == code
    assert not language.is_readable(text, ["en"])
    assert language.is_readable(text, language.MULTILINGUAL)


def test_the_multilingual_encoder_has_its_limits_too():
    swahili = "Bidhaa hii ni mbaya sana, iliharibika baada ya siku mbili tu na sikurudishiwa pesa"
    assert not language.is_readable(swahili, language.MULTILINGUAL)


@pytest.mark.parametrize(("german", "needed"), [(0, False), (3, False), (20, True), (100, True)])
def test_a_few_stray_texts_do_not_displace_the_english_encoder(german, needed):
    texts = [f"Der Deckel ist nach {n} Tagen gebrochen, nicht zu empfehlen" for n in range(german)]
    texts += [f"The lid broke after {n} days" for n in range(100 - german)]
    assert language.needs_multilingual(texts) is needed
    assert ("de" in language.main_languages(texts)) is needed


def test_terse_english_answers_need_no_other_encoder():
    assert not language.needs_multilingual(
        ["No comment", "No problem", "Useless", "It is fine, thanks"]
    )
