"""What mail programs call their special folders, in the common languages."""

JUNK = """
    junk, junk mail, junk e-mail, junk email, junkmail, junk messages, spam, spams, spam mail,
    spam e-mail, spambox, bulk mail, spamverdacht, unerwünscht,
    unerwünschte e-mail, courrier indésirable, courriers indésirables, indésirable, indésirables,
    éléments indésirables, pourriel, pourriels, correo no deseado, no deseado, no deseados,
    correo basura, correu brossa, posta indesiderata, indesiderata, lixo eletrônico,
    lixo electrónico, e-mail de lixo, correio não solicitado, ongewenste e-mail, ongewenst,
    ongewenste berichten, skräppost, uønsket e-post, uønsket post, uønsket mail, søppelpost,
    roskaposti, ruslpóstur, wiadomości-śmieci, niechciane, niechciana poczta, nevyžádaná pošta,
    nevyžádaná, nevyžiadaná pošta, levélszemét, kéretlen, e-mail nedorit, mesaje nesolicitate,
    neželjena pošta, neželena pošta, bezvrijedna e-pošta, rämpspost, nevēlamais e-pasts,
    nepageidaujami laiškai, šlamštas, önemsiz e-posta, gereksiz e-posta, gereksiz, istenmeyen,
    спам, нежелательная почта, небажана пошта, нежелана поща, ανεπιθύμητα,
    ανεπιθύμητη αλληλογραφία, דואר זבל, البريد العشوائي, بريد عشوائي, البريد غير الهام,
    هرزنامه, स्पैम, จดหมายขยะ, อีเมลขยะ, thư rác, email sampah, 迷惑メール, 垃圾邮件, 垃圾郵件,
    垃圾信件, 스팸, 스팸함, 스팸메일함, 스팸편지함, 정크 메일
"""

TRASH = """
    trash, trashcan, deleted, bin, wastebasket, wastebin, recycle, recycled, recycling, rubbish,
    garbage, discarded, expunged, deletions, delete, papierkorb, gelöscht, gelöschte, mülleimer,
    müll, abfall, corbeille, poubelle, supprimés, papelera, paperera, eliminados, borrados,
    basura, cestino, eliminata, eliminati, lixeira, lixo, excluídos, apagados, reciclagem,
    prullenbak, prullenmand, verwijderd, verwijderde, papperskorg, papperskorgen, borttaget,
    borttagna, skräp, papirkurv, slettet, slettede, roskakori, poistetut, rusl, kosz, usunięte,
    koš, odstraněná, odstraněné, odstránené, kuka, lomtár, törölt, șterse, gunoi, smeće, smeti,
    otpad, izbrisano, izbrisane,
    prügikast, kustutatud, miskaste, izdzēstie, šiukšlinė, çöp, silinmiş, silinenler, корзина,
    удалённые, кошик, видалені, смітник, кошче, изтрити, κάδος, απορρίμματα, διαγραμμένα, אשפה,
    שנמחקו, المهملات, المحذوفة, المحذوفات, زباله, ट्रैश, ถังขยะ, thùng rác, đã xóa, sampah,
    ゴミ箱, ごみ箱, 削除済み, 已删除, 已刪除, 刪除的郵件, 垃圾箱, 垃圾桶, 废件箱, 废纸篓, 回收站,
    휴지통, 지운
"""

# A name that holds one of these may be a place for unwanted mail.
DOUBTFUL = """
    quarantine, quarantäne, quarantaine, cuarentena, virus, infected, malware, unsure, phishing,
    bulk, unwanted, blocked, blacklist, suspect, suspected, suspicious, ongewenste, 垃圾
"""
# These count even inside a word, as in MissedSpam and DeletedItems.
JUNK_STEMS = "spam, junk"
TRASH_STEMS = "trash, delet, papierkorb"
PROGRAMS = "spamassassin, rspamd, spamd"  # whose mailing lists get folders
NEGATIONS = "not, no, non, kein, nicht, pas, geen, не"

SENT = """
    sent, sent items, sent mail, sent messages, sentmail, outbox, gesendet, gesendete elemente,
    gesendete objekte, gesendete nachrichten, postausgang, envoyés, éléments envoyés,
    messages envoyés, enviados, elementos enviados, itens enviados, enviadas, enviats, inviata,
    inviati, posta inviata, verzonden, verzonden items, skickat, skickade, sendt, sendt post,
    sendte elementer, lähetetyt, wysłane, elementy wysłane, odeslané, odeslaná pošta, odoslané,
    elküldött, elküldött elemek, trimise, elemente trimise, poslano, gönderilmiş öğeler,
    gönderilenler, отправленные, надіслані, изпратени, απεσταλμένα, נשלח, פריטים שנשלחו, المرسلة,
    العناصر المرسلة, đã gửi, terkirim, 送信済み, 送信済みアイテム, 送信済みトレイ, 已发送,
    已发送邮件, 寄件備份, 보낸편지함, 보낸 편지함
"""

DRAFTS = """
    drafts, draft, templates, notes, entwürfe, vorlagen, brouillons, borradores, esborranys, bozze,
    rascunhos, concepten, utkast, kladder, luonnokset, robocze, kopie robocze, wersje robocze,
    szkice, koncepty, piszkozatok, ciorne, schițe, skice, taslaklar, черновики, чернетки, чернови,
    πρόχειρα, טיוטות, المسودات, thư nháp, draf, 下書き, 草稿, 草稿箱, 임시보관함, 임시 보관함
"""

ARCHIVE = """
    archive, archives, archived, archiv, archivo, archivados, archivio, arquivo, arquivo morto,
    archief, arkiv, arkisto, archiwum, archívum, arhivă, arşiv, архив, архів, αρχειοθέτηση,
    ארכיון, الأرشيف, アーカイブ, 归档, 存档, 封存, 보관함
"""
