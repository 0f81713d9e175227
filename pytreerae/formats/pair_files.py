"""Public files whose lines say the same: their addresses at fixed commits, and their SHA-256."""

from collections.abc import Iterator

_HOST = "https://raw.githubusercontent.com"
_WMT_COMMITS = {
    21: "f41750dadbf2ba6ab01ca5380347d253298a3427",
    22: "20240a2e96a50e823ea8cdf37fd8af52547146e3",
    23: "99b5b9de2a535c2c5542fd4ec404682903299894",
}
# By year and language pair: the references, and the outputs of strong systems.
_WMT = {
    (21, "cs-en"): {
        "ref.A": "a8e98d49a781577d197faf65a24f28270069a1808459ab6716c0092d800260d7",
        "ref.B": "56bf03fdfa6d9695574f270e2aa13aa15e412ba671d1db047629a19a36d6dae5",
        "hyp.Facebook-AI": "acffb87459c7862e8f83cd5730b4d262528924add622d8b1f19b6cd62d071e8c",
        "hyp.Online-A": "96260027fc3d275916e5ffbc4e9e9a0bcf14e4f5d7a1cc83dbf787a142c6fce3",
    },
    (21, "de-en"): {
        "ref.A": "35a42d27dfc433fcb9d8ec4094b12ca389b98e90ee4497c75d364fa2638ece3a",
        "ref.B": "083b1f19f6a85487bcfb8650aec2e1042c7327b0a77077405221ccdbbbefb493",
        "hyp.Facebook-AI": "1db24939f8637e3ac3fe00e30d94dbc0b7e9f23df6741c60a3aabe4c8f250488",
        "hyp.Online-A": "3a983d65c0a8c1afde4450ef02048f2ef7b176ae4b69017f7adef674d5d5ad1a",
    },
    (21, "ha-en"): {
        "ref.A": "bbfa828c21da7f61a189b9f920ccbf76a0884b2cf76c7af142f980fe87c6963d",
        "hyp.Facebook-AI": "e5a2667f7006e6f8d77623a3821b303e96122994b0bb867c0ff242044d8afe7f",
        "hyp.Online-B": "dff4728b4d670a65afa5a77a023a9c8f35e8a091541d62057ded4df2fc4cc304",
    },
    (21, "is-en"): {
        "ref.A": "78c402136b8c1fd44f5764b540d53fae15610813ff6d3434a327a3ed6654c398",
        "hyp.Facebook-AI": "bad0b20810f8516d27552ce6fb8035f9ce185931094d92cc324243c1f61d1b9d",
        "hyp.Online-A": "d15d18c8709b5a4e8f57907438760181e45ca4951517d6c04902d5c7a40f2e3e",
        "hyp.Online-B": "e0eaf3496a49c8c47e2b3f2bc4714ea355142a33fb10c984e270391e8d724009",
    },
    (21, "ja-en"): {
        "ref.A": "6e8e622b7335b517e81391ce7199b6fdf54ddec3dd016d871fc5e51a08e5a8b7",
        "hyp.Facebook-AI": "a78c847f6f64fb7ba7012d3bcfd4346c32d42449becf7618c68a4f5a0f68ebb7",
        "hyp.Online-A": "31a5e957ecc96783ebf16afd756d3fb39edcaa8c7478ad1dc6007bfa4eb7d01a",
        "hyp.Online-B": "feb63c357f730518b297d6a2ad82a7a24cdb3b91db01e6666507319b497e11d5",
    },
    (21, "ru-en"): {
        "ref.A": "94561c3b072c95b36e773b490a89251cdf34361a8a3fd5cd646689c03aeadeea",
        "ref.B": "d0ffcecf66851b63f4bf4f2718cff50a060d86f1436b4b386c202a6785a13f4b",
        "hyp.Facebook-AI": "4e648de14d2fc5217d3dc0ec229ea16fb861f113d60e8c3435dade992535ff48",
        "hyp.Online-A": "75f50eeffa41b34dd11c2b770d3b839dc657c55fa8ce1c7fb6722ca3d355c1a4",
    },
    (21, "zh-en"): {
        "ref.A": "4eee78956e540546f45af6fdf47e1c74f44f88e1b87a785fb2033f253bdafdb0",
        "hyp.Facebook-AI": "833660f94c7d5019dd31dd0cf73f7dfc32a4bfd886e1d63fb9ecf02dde81a8f6",
        "hyp.Online-A": "ff855dbe4c7f3ed47262889b1a5a87a2a35f3baaf7706e1e0980f714e65eb8c9",
        "hyp.Online-B": "76e1cfcfcfabf955143562116c8dede0c8790323546e8e014de4703fffb6b244",
    },
    (22, "cs-en"): {
        "ref.B": "117bd5438eecfc2561ddf7434a6ca34acac9ea254c2ae091504e386c65a945c5",
        "ref.C": "8918cc5a462320d50f2a70dc15e4efd73c0fdf0ca8b88d45fdb4e618f200adc0",
        "hyp.Online-A": "262be4180b0465fc64b7835679f573b543c7dde332ff2258207a3526d453f9bc",
        "hyp.Online-B": "16a623ce0a9b67e139e2f0a5b8ae4315e0756b00b3ae4cd4586fad576772fcad",
    },
    (22, "de-en"): {
        "ref.A": "c1125ea38eeaad508fa5e4eec6d6d8a89b72412cf187229e2b6367737248ca72",
        "ref.B": "6a1528c6488523af49157a814e2c84d71edd3d3f521ab529029eaf0b8b16a74b",
        "hyp.Online-A": "5e55a8ae5beb9b1950610bfd3735ff1c1a62f3ca9716c65d7e523fbd6998ddd3",
        "hyp.Online-B": "26561e34b1bb2d8802e8cceb45eafafb693536fd9bbe2ac8eb31bc8a2acf40cc",
    },
    (22, "ja-en"): {
        "ref.A": "bc3197e2736bf8c3f6de1a6dedc8afdf8e0ae373d9827e132dac09914e94ce47",
        "hyp.Online-A": "e50b901193ae28d835dbbdf9121298346eefc8559fb71701992928344a5d4ca2",
        "hyp.Online-B": "f4c6985ff1907892f8d4166080bceec2a5fe72066f0d6b49c572caadebe793fd",
        "hyp.Online-W": "4ef18a4621cc6a321144f0eaaaf588bc5ba48e85644e525612bbd4e521101bbd",
    },
    (22, "ru-en"): {
        "ref.A": "7a7d4bd5642d68fe4de78262abf85f3ee484504dd80677d178ad0da99f217b3c",
        "hyp.Online-A": "26066dfa23e0a9ec37043e8dc5d08ae7b11c2e05c74d2b4812801ead77bc89e8",
        "hyp.Online-B": "6a97708d647b2f2fc631125e8ffd7d7ddbe6c944bd1184aa489dfed319d425a6",
        "hyp.Online-W": "6a4ca1f91825564c91257c462cc7b4ad2611dfef7f686f48f2947b5da70e1533",
    },
    (22, "uk-en"): {
        "ref.A": "64469db5a10051dfc2ca22858d1ce99a5532ceb41407399174cbc83914177950",
        "hyp.Online-A": "adae0a9e66e12ccb6b4aa85489f5fc5a1c7ba2b9275b891e0b63f46ffabe7bd7",
        "hyp.Online-B": "7349411ef690d422a91b6d0ca7c2d2c9a9436b9e66b454ad5ac3576c50e453e5",
        "hyp.Online-G": "44f3b98b04c18367e3bffffd21b1eba466c62b33f798e8d9161180bb3e02b763",
    },
    (22, "zh-en"): {
        "ref.A": "ae4830781cf59d46cc7fd1c39620742b0711d8d8535558bd751019ad85c0e3d7",
        "ref.B": "9b10bd69de470be29fddac097fb990fc0de965f6750832f7a8bf62a309f9dfc4",
        "hyp.Online-A": "e2a5e47b19abacf8bbca176b8660d01c991068b9890c71cd8fb6139529bd9ae4",
        "hyp.Online-B": "49ecf12355aa7fcb709994ba8d59ef240d6a66959fd9ad08ee8e14eee4b1f9ae",
    },
    (23, "he-en"): {
        "ref.refA": "a907d3b23edb180c61f690ee41e1d7ea3cd662d953f3931c37351fb8359d34c9",
        "ref.refB": "fab8864567f9f9bca8ec6f6a876c929b911270bcd6f01ad6033a729854f2bb17",
        "hyp.GPT4-5shot": "07985d32bb058aad6ab0063ae89475c054cdb84493498256e09853cb27bff8e1",
        "hyp.ONLINE-A": "3002095c79c593341d004c2ff48a60a9b2c2e295f43a42778afcbabd9606be3e",
    },
    (23, "ja-en"): {
        "ref.refA": "64d7c255e9765b4033e657de94a6caa4547e918b6987d0b2d50e15da06accd16",
        "hyp.GPT4-5shot": "24969de0a8c653742763d7550440458272dfcb430aa0b190d33f23f7dd5882fa",
        "hyp.ONLINE-A": "b9fdd277a0fb8c658c41c3db344667abf21a736236796f701197b82cb720827b",
        "hyp.ONLINE-B": "c16f19cc4c0b016f434b9e031f9ea034d5d9cd5ba6f01e9060d6e2930db9a942",
    },
    (23, "ru-en"): {
        "ref.refA": "6e79d854b8d9f98d03c1eb9e83f04b47d2fbcfcfad968f3a39785dfe13766ede",
        "hyp.GPT4-5shot": "0382978a2740ac101a8777184f107a49f172417167554c2c5ebfcdc1fac52c49",
        "hyp.ONLINE-A": "1cc098078d2f274ed314960f38927494b9225c5c1f5d975b0994d642ddb5482a",
        "hyp.ONLINE-B": "d11b1c03b98d70b239a1d7dee5d1a6f343cac20950458e910a5852c164a761ff",
    },
    (23, "uk-en"): {
        "ref.refA": "d0eb8a8c6d726e9cab7f85b55827e7511b1ee570a02fa0de73b66e34e0c52162",
        "hyp.GPT4-5shot": "eee18a76b350afcdce4bb3d0f485bbd8a96b26c4cdc7dd0dced088f766606663",
        "hyp.ONLINE-A": "afc6ef1c634c2e2cbe45371c244bd4e06ef841e59c7c10bea10f3abd8948165c",
        "hyp.ONLINE-B": "f73473c6ba94235c9c08eda1262b0cc5b47145a4840b07aa46304a13e9b62844",
    },
    (23, "zh-en"): {
        "ref.refA": "5dd09a10f2775a1d76fe51a28ec62309a0b8a26809f08a14c9d456821e3a1a4d",
        "hyp.GPT4-5shot": "8313f171140ffd4d270e24d8a5b389490f36bd660c5f941c29c7cad9f4ff2834",
        "hyp.ONLINE-A": "a26506c4577362a4b7114b92a9333899ea7f55e8d9efecefa9d00f0fc572e368",
        "hyp.ONLINE-B": "162668a620897b51c1cd1b16512d146d1851a54edee6c0eec2a92ef341e0baab",
    },
}
_ASSET_FOLDER = "facebookresearch/asset/9d659040d0d8942dbc4cd65cf357563b43fd9ab4/dataset"
_ASSET = {
    "asset.valid.orig": "83dca90b5c53365a9c4a70222aed129c6df3c3f6b5da82ee94312e179b93fff1",
    "asset.valid.simp.0": "27b0c4a40c91b875c82a8ed76ff7cf0476b03a3a6998a2e3ef6e18000efda624",
    "asset.valid.simp.1": "5043e9db5934c3d538b91f56d23466177813896da10f153d2b16c0c415ac5e84",
    "asset.valid.simp.2": "578dd487cf03f6f66bb4acd2c44b464c3ac9fb42dc64b8e6afd391778ebc7ea7",
}
_PARASCI_FOLDER = "dqxiu/ParaSCI/6394ac9c327d1e76b9a51c31cd73c1591b85ea04/Data/ParaSCI-ACL/train"
_PARASCI = {
    "train.src": "9dfd42ac28cfc82c0885c2b0ac65210765cace28ad21659591ca97098d30b0f9",
    "train.tgt": "300a4bda51e0f33b5afd17d31ff1af0d744722a496627d77baaa41303d23ffed",
}


def pair_files() -> Iterator[tuple[str, str, str, str, str]]:
    """The source, licence, group, address and checksum of each. A group is line-aligned."""
    for (year, languages), files in _WMT.items():
        folder = f"{_HOST}/wmt-conference/wmt{year}-news-systems/{_WMT_COMMITS[year]}/txt"
        test = f"{'newstest' if year == 21 else 'generaltest'}20{year}.{languages}"
        for name, digest in files.items():
            kind = "references" if name.startswith("ref") else "system-outputs"
            address, group = f"{folder}/{kind}/{test}.{name}.en", f"wmt{year}-{languages}"
            yield "WMT 2021-2023", "not stated; for research", group, address, f"sha256:{digest}"
    for source, licence, folder, files in (
        ("ASSET", "CC BY-NC 4.0", _ASSET_FOLDER, _ASSET),
        ("ParaSCI", "not stated", _PARASCI_FOLDER, _PARASCI),
    ):
        for name, digest in files.items():
            yield source, licence, source.lower(), f"{_HOST}/{folder}/{name}", f"sha256:{digest}"
